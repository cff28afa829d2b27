"""Analyses of a model over a grid. The engine is `mads.common.sweeps`."""
