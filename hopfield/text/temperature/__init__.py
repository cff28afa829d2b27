"""A network at one temperature, or at many, in words."""
