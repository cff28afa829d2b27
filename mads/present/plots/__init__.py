"""Figures. Each function takes a result and optional matplotlib axes, and returns the axes."""
