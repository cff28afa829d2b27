"""Fits, their landscapes, sessions and groups in words."""
