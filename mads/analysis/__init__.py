"""Analyses. Each takes a model and returns an immutable result."""
