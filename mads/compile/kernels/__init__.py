"""From the derived equations to machine code: loops over agents by numba, and straight-line code by LLVM."""
