"""A game's equations as one `Program`, and the back ends that run it."""
