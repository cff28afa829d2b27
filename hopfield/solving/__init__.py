"""The best state of a network of any size: proved where that is possible, and otherwise annealed."""
