"""Threshold networks of genes or proteins, as biologists publish them."""
