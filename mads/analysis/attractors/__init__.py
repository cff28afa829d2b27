"""Where orbits end: attractors, their basins, and the measures of chaos."""
