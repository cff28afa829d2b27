"""From files, arrays and data frames to sessions of units, by what their columns are named and hold."""
