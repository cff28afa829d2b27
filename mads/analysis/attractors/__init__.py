"""Where orbits end, and how they behave there."""
