"""Lyapunov spectra, sections, and the naming of long-run behaviour."""
