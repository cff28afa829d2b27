"""Proofs for any equations. They become a tape of operations, which one interpreter runs, so no model compiles code."""
