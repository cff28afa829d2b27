"""The interval interpreter against 300-bit ball arithmetic, on seeded random formulas."""

import flint
import numpy as np
import pytest
import sympy as sp
from flint import arb

from mads.compile.program import Program
from mads.models.expressions.constants import ball
from mads.numeric.intervals.dominance import UNKNOWN, unstable_directions
from mads.numeric.intervals.interpreter.affine import enclose
from mads.numeric.intervals.interpreter.krawczyk import Krawczyk
from mads.numeric.intervals.interpreter.lowering import Lowering
from mads.numeric.intervals.interpreter.narrowing import narrow
from mads.rules.time import FLOW, MAP

SYMBOLS = a, b, c = sp.symbols("a b c", real=True)
UNARY = [sp.exp, sp.log, sp.tanh, sp.sin, sp.cos, sp.tan, sp.sqrt, lambda v: sp.Abs(v, evaluate=False)]
UNARY += [lambda v, k=k: v**k for k in (2, 3, 7, -1, -2, sp.Rational(-3, 2))]
BINARY = [sp.Add, sp.Mul, lambda v, w: v - w] * 3 + [lambda v, w: v / w, sp.Pow]
BINARY += [lambda v, w, f=f: f(v, w, evaluate=False) for f in (sp.Min, sp.Max)]


@pytest.fixture(autouse=True)
def precision():
    with flint.ctx.workprec(300):
        yield


def formula(generator, depth):
    if depth == 0:
        return SYMBOLS[generator.integers(3)] * sp.Rational(generator.integers(1, 30), 7) + sp.Rational(
            generator.integers(-5, 9), 3
        )
    if generator.random() < 0.45:
        return UNARY[generator.integers(len(UNARY))](formula(generator, depth - 1))
    return BINARY[generator.integers(len(BINARY))](
        formula(generator, depth - 1), formula(generator, generator.integers(depth))
    )


def value(expression, point):
    return ball(expression, dict(zip(SYMBOLS, map(arb, point), strict=True)))


def defined_formulas(generator, point, count):
    found = []
    while len(found) < count:
        if (own := formula(generator, 3)).free_symbols and not own.has(sp.I) and abs(value(own, point)) < 1e6:
            found.append(own)
    return found


def boxes_around(generator, point, count):
    """Of all sizes. Some have the point on a side."""
    reach = 10 ** generator.uniform(-16, 1.5, (count, 1, 1)) * generator.random((count, 2, 3))
    return point + reach * (generator.random(reach.shape) < 0.8) * [[-1], [1]]


@pytest.mark.parametrize("seed", range(8))
def test_values_forms_and_slopes_are_enclosed(seed):
    generator, lowering, checked = np.random.default_rng(seed), Lowering(Program(), SYMBOLS), 0
    point = generator.uniform(-1, 2, 3)
    for expression in defined_formulas(generator, point, 6):
        (slopes,) = lowering.program.add_jacobian([lowering.program.name(expression)], SYMBOLS)
        boxes = boxes_around(generator, point, 30)
        centres, radii = boxes.mean(axis=1), np.ptp(boxes, axis=1) * 0.51 + 1e-15
        forms = np.dstack([centres, radii[:, :, None] * np.eye(3), 0 * centres])
        ranges, found = enclose(lowering.code([expression, slopes[0]]), boxes, forms)
        true, nudge = value(expression, point), arb(2) ** -120
        slope = (value(expression, [arb(point[0]) + nudge, *point[1:]]) - true) / nudge
        for (low, high), (form, _), centre, radius in zip(ranges, found, centres, radii, strict=True):
            if np.isfinite(form).all():
                assert low[0] <= true + 1e-80 and true - 1e-80 <= high[0]
                assert low[1] <= slope + 1e-20 and slope - 1e-20 <= high[1]
                line = sum(
                    k * (arb(x) - m) / r
                    for k, x, m, r in zip(form[1:-1].tolist(), point, centre.tolist(), radius.tolist(), strict=True)
                )
                assert abs(true - line - form[0].item()) <= form[-1].item() + 1e-80
                checked += 1
    assert checked > 100


@pytest.mark.parametrize("seed", range(16))
def test_narrowing_never_loses_a_solution(seed):
    """With two equations the third input is a parameter. Every other system is all but singular."""
    generator, lowering = np.random.default_rng(seed), Lowering(Program(), SYMBOLS)
    point, count = generator.uniform(-1, 2, 3), 2 + seed % 2
    sides = defined_formulas(generator, point, count)
    if seed % 4 > 1:
        sides[1] = sides[0] + sides[1] / 10**9
    levels = [sp.Rational(value(side, point).mid().str(80, radius=False)) for side in sides]
    equations = [lowering.program.name(side) - level for side, level in zip(sides, levels, strict=True)]
    boxes = boxes_around(generator, point, 300)
    boxes[:5, 0, 0], boxes[3:8, 1, 1] = -np.inf, np.inf
    narrowed, tubes = narrow(lowering.code(equations), count, boxes)
    assert len(narrowed) == len(boxes) and (narrowed[:, 0] <= point).all() and (point <= narrowed[:, 1]).all()
    assert (np.abs(point - tubes[..., 0]) <= np.abs(tubes[..., 1:]).sum(axis=2) * (1 + 1e-12)).all()
    assert (np.ptp(narrowed[8:], axis=1) < np.ptp(boxes[8:], axis=1)).any()
    if count == 3:
        proved, _, enclosures = Krawczyk(lowering, equations).isolate(narrowed[8:])
        assert (enclosures[proved, 0] <= point).all() and (point <= enclosures[proved, 1]).all()


@pytest.mark.parametrize("expression", [sp.log(a), sp.sqrt(a), 1 / a, sp.tan(a + sp.pi / 2 - b / 10**9), a**b])
def test_nothing_is_claimed_where_a_formula_is_undefined_in_part(expression):
    ranges = Lowering(Program(), SYMBOLS).ranges([expression], np.array([[[0, 0, 0], [1, 1, 1.0]]]))
    assert np.isnan(ranges).all()


def test_tanh_and_sine_are_as_accurate_as_the_proof_assumes():
    import numba

    both = numba.njit(lambda x: (np.tanh(x), np.sin(x)))
    for x in 10 ** np.random.default_rng(0).uniform(-10, 6, 500):
        for found, true in zip(both(x), (arb(x).tanh(), arb(x).sin()), strict=True):
            assert abs(true - found) <= 4 * np.spacing(abs(found))


@pytest.mark.parametrize("discrete", [False, True])
def test_every_matrix_of_a_set_has_the_count_that_dominance_gives(discrete):
    generator = np.random.default_rng(0)
    forms = generator.normal(size=(400, 3, 3, 4))
    forms[..., 1:] *= 10 ** generator.uniform(-3, -0.5, (400, 1, 1, 1))
    forms[..., -1] = np.abs(forms[..., -1])
    counts = unstable_directions(forms, MAP if discrete else FLOW)
    known = counts != UNKNOWN
    assert 100 < known.sum() < 400
    for _ in range(50):
        matrices = forms[..., :-1] @ [1, *generator.choice([-1, 1], 2)] + forms[..., -1] * generator.choice(
            [-1, 1], (3, 3)
        )
        values = np.linalg.eigvals(matrices[known])
        assert ((np.abs(1 + values) > 1 if discrete else values.real > 0).sum(axis=1) == counts[known]).all()
