"""A model as users name it, its checks, and its lowering to a game."""
