"""The forms in which networks arrive and are kept: lists of links, problems, and our own files."""
