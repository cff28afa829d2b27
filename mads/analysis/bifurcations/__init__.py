"""Following fixed points, cycles and bifurcations as parameters change."""
