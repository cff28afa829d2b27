"""The derived equations in print."""
