"""A game's equations, linearisations and closed forms, in sympy."""
