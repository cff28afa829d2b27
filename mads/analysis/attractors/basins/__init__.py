"""Which starts reach which attractor."""
