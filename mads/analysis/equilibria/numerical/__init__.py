"""Fixed points in floating point, with no claim that none is missing."""
