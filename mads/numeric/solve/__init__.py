"""Solutions of equations: one Newton corrector, and one follower of paths."""
