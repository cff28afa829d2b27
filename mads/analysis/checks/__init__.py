"""Analytical predictions, each tested against an independent numerical measurement."""
