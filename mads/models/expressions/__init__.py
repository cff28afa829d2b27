"""Exact numbers, expressions and tables of them, from users' input."""
