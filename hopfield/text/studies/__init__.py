"""The studies of many networks in words."""
