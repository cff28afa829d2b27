"""Landscapes before, during and after learning, scored with the original weights."""
