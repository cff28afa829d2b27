"""Proofs about a diagram: that nothing is missing from it, and where its bifurcations lie."""
