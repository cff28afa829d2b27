"""A Taylor-series integrator for small flows whose rewards come from tables.

One step is straight-line machine code, generated for the game's shape. From the bottom up:

    shape       what the code knows of a game
    values      numbers and SIMD vectors that record their arithmetic as LLVM instructions
    series      the recurrences for the Taylor coefficients
    step        the length of a step, with its guard, and the whole step as a function
    machine     that function as machine code, kept on disk
    loops       numba loops that call it
    integrator  the way in from a `System`
"""
