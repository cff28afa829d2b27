"""Programs run on Taylor series, which gives the step of a Taylor method."""
