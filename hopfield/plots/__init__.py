"""Figures. Each function draws on the matplotlib axes that it is given, and returns them."""
