"""A Taylor-series integrator for small smooth flows.

One step is straight-line machine code, made from the program of the game's shape. From the bottom up:

    series      the arithmetic of Taylor series, with a recurrence for each operation
    expansion   the series of an orbit and of its tangent vectors, from the program
    step        the length of a step, with its guard, and the whole step as a function
    loops       numba loops that call it
    integrator  the way in from a `System`
"""
