"""Arithmetic whose results are certain to hold the true value: interval kernels, balls and matrix bounds."""
