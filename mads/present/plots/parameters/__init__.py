"""Figures over ranges of parameters."""
