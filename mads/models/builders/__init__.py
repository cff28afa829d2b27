"""Common kinds of model in one call, and the built-in ones."""
