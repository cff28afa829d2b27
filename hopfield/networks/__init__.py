"""Networks: what they are, and how they are read, written and generated."""
