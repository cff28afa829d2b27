"""Measures of how agents coordinate along an orbit. Information is in bits."""
