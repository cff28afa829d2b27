"""Studies of particular games in words."""
