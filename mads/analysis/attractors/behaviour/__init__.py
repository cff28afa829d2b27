"""What one orbit does in the long run, for `lyapunov` and for the attractor finder."""
