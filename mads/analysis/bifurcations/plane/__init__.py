"""Stability maps in two parameters."""
