"""What the form of the derived equations says about their fixed points, at any size."""
