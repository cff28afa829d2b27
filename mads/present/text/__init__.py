"""Results in words and tables. A result names its module here in `described_in`, which has `summary` and `blocks`."""
