"""States as analyses take them in and hand them out."""
