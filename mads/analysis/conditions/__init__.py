"""Fixed points and their stability in symbols."""
