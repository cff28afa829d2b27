"""The interval search for the fixed points of payoff tables."""
