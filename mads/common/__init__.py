"""What `mads` and `hopfield` share. Nothing here knows any science."""
