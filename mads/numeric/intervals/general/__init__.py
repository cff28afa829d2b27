"""Proofs about the fixed points of any equations. One interpreter runs them all, so no model compiles code."""
