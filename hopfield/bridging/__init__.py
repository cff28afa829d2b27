"""A network as a `mads` model: its smooth fixed points beside its discrete attractors."""
