import numpy as np

import hopfield


def from_signs(rows):
    """A +-1 network from the rows of its upper triangle."""
    size = len(rows.split()) + 1
    weights = np.zeros((size, size))
    weights[np.triu_indices(size, 1)] = [1 if sign == "+" else -1 for sign in rows.replace(" ", "")]
    return hopfield.load(weights + weights.T)


def glass12():
    return from_signs("+++--++--+- --++--++++ +----+--- -+-----+ ++-+--+ -+-+++ --+++ ++++ -++ -- -")
