"""One offline page on which a reader plays with a model. Its scripts are in `scripts/`, one job each."""
