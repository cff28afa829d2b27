"""The mathematics of a model: positions and exact numbers, without names."""
