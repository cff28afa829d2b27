"""How work runs: its compilation, its limits and its progress."""
