"""Fixed points in rational arithmetic: polytopes of indifference, and algebraic sets."""
