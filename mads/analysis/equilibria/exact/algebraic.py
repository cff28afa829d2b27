"""Rest sets at alpha = 0 on a face where rewards are not affine: three or more agents mix, or a tensor repeats one."""

from contextlib import suppress
from dataclasses import replace
from math import lcm
from typing import Any

import numpy as np
from flint import fmpq

from mads.analysis.equilibria import proof
from mads.analysis.equilibria.exact import ideals
from mads.analysis.equilibria.exact.ideals import Polynomial, TooHard
from mads.analysis.equilibria.exact.varieties import Piece, Simplices
from mads.analysis.equilibria.findings import Findings
from mads.analysis.equilibria.numerical.multistart import Root
from mads.analysis.equilibria.point import FixedPoint
from mads.analysis.equilibria.stability.verdicts import box_around
from mads.models.game.game import Face

_MAX_DIMENSION = 8  # of a face; beyond it, a Gröbner basis seldom ends within its bounds


def search_face(findings: Findings, face: Face) -> None:
    """Intervals are quickest where all solutions are regular. Algebra settles continua and degenerate points."""
    game = findings.describer.rational_game
    assert game is not None
    game = game.restrict(face)
    if game.dimension <= _MAX_DIMENSION:
        if findings.describer.tables and proof.prove_if_regular(findings, face):
            return
        simplices = Simplices(game.sizes, findings.budget)
        state: Any = np.fromiter(simplices.x, dtype=object)  # numpy would take each polynomial for a sequence
        rewards = game.rewards(state)
        differences = [
            reward - rewards[part][0]
            for part, beta in zip(game.slices, game.beta, strict=True)
            for reward in rewards[part][1:]
            if beta != 0
        ]
        pieces = None
        with findings.budget.share(0.5), suppress(TooHard):
            pieces = simplices.solve(differences)
        if pieces is not None:
            for piece in pieces:
                _add(findings, face, piece, simplices.sums)
            return
    proof.search_face(findings, face)


def _add(findings: Findings, face: Face, piece: Piece, sums: list[Polynomial]) -> None:
    """A flat piece is listed by its corners, and a curved one by its equations, less those that follow from `sums`."""
    indices = findings.describer.game.indices(face)
    if piece.corners:
        findings.add_rest_set(
            [
                frozenset((index, int(x.p), int(x.q)) for index, x in zip(indices, corner, strict=True) if x)
                for corner in piece.corners
            ]
        )
        return
    point = _described(findings, face, piece)
    if piece.dimension:
        findings.meet_continuum()
    if piece.dimension and point:
        in_use = [findings.model.labels[index] for index in reversed(indices)]
        equations = (_text(equation, in_use) for equation in piece.basis if ideals.reduced(equation, sums))
        point = replace(point, dimension=piece.dimension, equations=tuple(equations))
    findings.add([point])


def _described(findings: Findings, face: Face, piece: Piece) -> FixedPoint | None:
    describer = findings.describer
    if isinstance(piece.point[0], fmpq):
        state = np.full(describer.game.size, fmpq(0), dtype=object)
        state[describer.game.indices(face)] = piece.point
        return describer.exact(state)
    logs = np.array([float(entry.log()) for entry in piece.point])
    if describer.tables:
        return next(describer.proved(face, box_around(logs)))
    return describer.numerical(face, Root(-logs, np.zeros(len(logs))))


def _text(polynomial: Polynomial, names: list[str]) -> str:
    """With whole coefficients, as in `2 X[H] Y[H] - 1`."""
    scale, terms = lcm(*(int(coefficient.q) for coefficient in polynomial.coeffs())), []
    for powers, coefficient in polynomial.terms():
        factors = [
            name if power == 1 else f"{name}^{power}" for name, power in zip(names, powers, strict=True) if power
        ]
        size = abs(coefficient) * scale
        if size != 1 or not factors:
            factors.append(str(size))
        terms += ["+" if coefficient > 0 else "-", *reversed(factors)]
    return " ".join(terms).removeprefix("+ ")
