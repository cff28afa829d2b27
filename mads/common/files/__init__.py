"""Reading users' files, and writing outputs and the cache safely."""
