"""Analyses of particular games and questions, built from the general ones."""
