"""The one attractor finder, which `basins`, `cycles`, `design`, `robustness` and reports share."""
