"""The back end that runs a program in intervals: its lowering to arrays, and the compiled code that reads them."""
