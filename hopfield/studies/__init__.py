"""Studies of many networks: the published experiment, tests of its claims, and the census."""
