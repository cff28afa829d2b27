"""Habituation: Hebbian learning on the weights that agents perceive."""
