"""Count how observations stay in basins and move between them, for each session or each subject."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Movements:
    """Counts [owner, basin], where an owner is a session, a subject or all the data. Ratios of 0 to 0 are NaN.

    Of the observations that are `inside` a basin, so many are `followed` at once by another, and of those so many
    are `exits`. A visit begins wherever an observation does not follow one in the same basin.
    """

    inside: np.ndarray
    visits: np.ndarray
    followed: np.ndarray
    exits: np.ndarray

    @property
    def occupancy(self) -> np.ndarray:
        return self.inside / self.inside.sum(axis=1, keepdims=True)

    @property
    def dwell_time(self) -> np.ndarray:
        """The mean length of a stay, as 1 over the chance of leaving in a step (Kac's formula).

        The mean length of the visits seen would be too short, as the ends of a session cut the longest ones.
        """
        return _ratio(self.followed, self.exits)

    def per_step(self, counts: np.ndarray) -> np.ndarray:
        """`counts` [owner, ...] over each owner's pairs of successive observations."""
        return _ratio(counts, self.followed.sum(axis=1, keepdims=True))


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.full(above.shape, np.nan), where=below > 0)


def _tally(owners: np.ndarray, kinds: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    return np.bincount(owners * shape[1] + kinds, minlength=shape[0] * shape[1]).reshape(shape)


def _changes(basins: np.ndarray, follows: np.ndarray) -> np.ndarray:
    """The observations that follow one in another basin."""
    return np.flatnonzero(follows[1:] & (basins[1:] != basins[:-1])) + 1


def count_movements(basins: np.ndarray, follows: np.ndarray, owners: np.ndarray, count: int) -> Movements:
    """From each observation's position among `count` basins, whether it `follows` the last, and its owner's number."""
    shape, changes = (int(owners.max()) + 1, count), _changes(basins, follows)

    def tally(observations: np.ndarray) -> np.ndarray:
        return _tally(owners[observations], basins[observations], shape)

    visits = tally(changes) + tally(np.flatnonzero(~follows))
    return Movements(_tally(owners, basins, shape), visits, tally(np.flatnonzero(follows) - 1), tally(changes - 1))


def transition_pairs(basins: np.ndarray, follows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The direct changes of basin that occur, as [pair, 2], and for each change its position among them."""
    changes, count = _changes(basins, follows), basins.max() + 1
    codes, places = np.unique(basins[changes - 1] * count + basins[changes], return_inverse=True)
    return np.stack(np.divmod(codes, count), axis=1), places


def count_transitions(basins: np.ndarray, follows: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The direct changes of basin that occur, as [pair, 2], and their counts [owner, pair]."""
    pairs, places = transition_pairs(basins, follows)
    return pairs, _tally(owners[_changes(basins, follows)], places, (int(owners.max()) + 1, len(pairs)))
