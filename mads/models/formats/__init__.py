"""Model files, and the games of other tools."""
