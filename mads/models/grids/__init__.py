"""The quadrature rules that stand in for continuous actions, and where to put their nodes."""
