"""Results over ranges of parameters in words."""
