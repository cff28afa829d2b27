"""Fixed points and their stability."""
