"""The derived equations as source code for other programs."""
