"""Where a payoff has kinks, and into which cells to cut the actions so that samples show all of it.

Samples alone can miss a narrow peak. So the payoff is bounded between them, by Taylor series in ball arithmetic (Arb),
and the actions are bisected until the bound is small (branch and bound).
"""

import heapq
import math
from collections.abc import Iterator, Mapping
from functools import lru_cache, reduce
from itertools import count, pairwise
from operator import add, mul
from typing import NamedTuple

import sympy as sp
from flint import arb, arb_series, ctx

Span = tuple[float, float]
Box = Mapping[sp.Symbol, Span]

NARROWEST = 2.0**-40  # of the interval: a narrower cell has too few doubles inside for a quadrature rule
_ORDER = 12  # of the Taylor remainder. Each cell later gets more samples than this
_WIDEST_GAP = 0.1  # between those samples, as a share of the cell
_NEGLIGIBLE = 1e-4  # the height of what may stay hidden, in units of the temperature
_MOST_BOXES = 1500  # for one term, which then takes about 0.2 s
_MOST_BOXES_AT_A_RIDGE = 100  # no cut removes a kink that moves with the opponent's action
_MOST_PIECES = 128


class Landmarks(NamedTuple):
    """By action: the `kinks`, and the `cuts` between cells, which include the kinks.

    `hidden` bounds what may still lie between the samples, in units of the temperature. `has_ridge` says that some kink
    depends on both actions.
    """

    kinks: dict[sp.Symbol, frozenset[float]]
    cuts: dict[sp.Symbol, frozenset[float]]
    hidden: float
    has_ridge: bool


@lru_cache(256)
def landmarks(formula: sp.Expr, domain: tuple[tuple[sp.Symbol, Span], ...], temperature: float) -> Landmarks:
    """Those of a formula in one or two actions, and nothing else."""
    whole = dict(domain)
    kinks: dict[sp.Symbol, set[float]] = {action: set() for action in whole}
    cuts: dict[sp.Symbol, set[float]] = {action: set() for action in whole}
    hidden, has_ridge = 0.0, False
    for term in sp.Add.make_args(formula):
        if is_low_polynomial(term, tuple(whole)):
            continue
        box = {action: span for action, span in whole.items() if term.has(action)}
        pieces = _smooth_pieces(term.replace(lambda part: isinstance(part, sp.Min | sp.Max), _with_abs), box)
        is_ridged = any(len(kink.free_symbols) > 1 for piece, _ in pieces for kink in piece.atoms(sp.Abs))
        cells, bound = _cells(pieces, box, temperature, _MOST_BOXES_AT_A_RIDGE if is_ridged else _MOST_BOXES)
        for action in box:
            kinks[action].update(end for _, piece in pieces for end in piece[action])
            cuts[action].update(end for cell in cells for end in cell[action])
        hidden, has_ridge = hidden + bound, has_ridge or is_ridged
    return Landmarks(
        {action: frozenset(kinks[action]) for action in whole},
        {action: frozenset(cuts[action]) for action in whole},
        hidden,
        has_ridge,
    )


@lru_cache(256)
def is_low_polynomial(formula: sp.Expr, actions: tuple[sp.Symbol, ...]) -> bool:
    """Whether the samples of a single cell determine it."""
    return _degree(formula, actions) < _ORDER


def _degree(formula: sp.Expr, actions: tuple[sp.Symbol, ...]) -> float:
    """A bound that needs no expansion."""
    if not formula.has(*actions):
        return 0
    if formula.is_Symbol:
        return 1
    if formula.is_Add or formula.is_Mul:
        degrees = [_degree(part, actions) for part in formula.args]
        return max(degrees) if formula.is_Add else sum(degrees)
    if formula.is_Pow and formula.exp.is_Integer and formula.exp > 0:
        return int(formula.exp) * _degree(formula.base, actions)
    return math.inf


def _with_abs(extreme: sp.Expr) -> sp.Expr:
    side = 1 if isinstance(extreme, sp.Max) else -1
    return reduce(lambda a, b: (a + b + side * sp.Abs(a - b, evaluate=False)) / 2, extreme.args)


def _smooth_pieces(formula: sp.Expr, box: Box) -> list[tuple[sp.Expr, Box]]:
    """The box cut at each kink that depends on one action, with the formula as it reads on each piece."""
    waiting, pieces = [(formula, box)], list[tuple[sp.Expr, Box]]()
    while waiting:
        formula, box = waiting.pop()
        innermost = (
            kink
            for kink in sp.postorder_traversal(formula)
            if isinstance(kink, sp.Abs) and len(kink.free_symbols) == 1 and not kink.args[0].has(sp.Abs)
        )
        kink = next(innermost, None)
        if kink is None or len(waiting) + len(pieces) > _MOST_PIECES:
            pieces.append((formula, box))
            continue
        switch, (action,) = kink.args[0], kink.free_symbols
        ends = sorted({*box[action], *_sign_changes(switch, action, box[action])})
        for low, high in pairwise(ends):
            # Two looks, as the switch may touch 0 without changing its sign.
            level = sum(_value(switch, action, low + share * (high - low)) for share in (0.382, 0.7))
            waiting.append((formula.xreplace({kink: -switch if level < 0 else switch}), {**box, action: (low, high)}))
    return pieces


def _sign_changes(function: sp.Expr, action: sp.Symbol, span: Span) -> Iterator[float]:
    """Those of a smooth function, by bisection down to stretches on which it is monotone."""
    waiting, narrowest = [span], NARROWEST * (span[1] - span[0])
    last = span[0]
    for _ in range(_MOST_BOXES):
        if not waiting:
            return
        low, high = waiting.pop()
        value, slope, *_ = _coefficients(function, {action: (low, high)}, action)
        if value > 0 or value < 0:
            continue
        if slope > 0 or slope < 0 or high - low < narrowest:
            root = _root(function, action, low, high)
            if root is not None and last + narrowest < root < span[1] - narrowest:
                last = root
                yield root
        else:
            waiting += [((low + high) / 2, high), (low, (low + high) / 2)]


def _root(function: sp.Expr, action: sp.Symbol, low: float, high: float) -> float | None:
    at_low = _value(function, action, low)
    if not at_low * _value(function, action, high) <= 0:
        return None
    for _ in range(60):  # more halvings than a double has bits
        middle = (low + high) / 2
        low, high = (middle, high) if at_low * _value(function, action, middle) > 0 else (low, middle)
    return high


def _cells(pieces: list[tuple[sp.Expr, Box]], whole: Box, temperature: float, most: int) -> tuple[list[Box], float]:
    """The boxes, and the worst bound among them. The worst is always the next to be halved."""
    order, settled = count(), list[Box]()
    waiting: list[tuple[float, int, sp.Expr, Box, sp.Symbol]] = []

    def add_box(formula: sp.Expr, box: Box) -> None:
        bounds = {action: _unseen(formula, box, action) / temperature for action in box}
        if max(bounds.values()) <= _NEGLIGIBLE:
            settled.append(box)
            return
        action = _to_halve(formula, box, whole, bounds)
        if _share(box, whole, action) <= NARROWEST:  # at a singularity, such as that of log(own)
            settled.append(box)
        else:
            heapq.heappush(waiting, (-max(bounds.values()), next(order), formula, box, action))

    for formula, box in pieces:
        add_box(formula, box)
    while waiting and len(waiting) + len(settled) < most + len(pieces):
        _, _, formula, box, action = heapq.heappop(waiting)
        low, high = box[action]
        for half in ((low, (low + high) / 2), ((low + high) / 2, high)):
            add_box(formula, {**box, action: half})
    return settled + [entry[3] for entry in waiting], -waiting[0][0] if waiting else 0.0


def _to_halve(formula: sp.Expr, box: Box, whole: Box, bounds: dict[sp.Symbol, float]) -> sp.Symbol:
    """The action with the worse bound. A singularity spoils both, and then each is tried with the other held still."""
    if len(box) > 1 and min(bounds.values()) == max(bounds.values()):
        centre = {action: (sum(span) / 2,) * 2 for action, span in box.items()}
        bounds = {action: math.isinf(_unseen(formula, centre | {action: box[action]}, action)) for action in box}
    return max(box, key=lambda action: (bounds[action], _share(box, whole, action)))


def _share(box: Box, whole: Box, action: sp.Symbol) -> float:
    return (box[action][1] - box[action][0]) / (whole[action][1] - whole[action][0])


def _unseen(formula: sp.Expr, box: Box, action: sp.Symbol) -> float:
    """How far the formula can stray from its samples along one action: by its range, its slope, or its remainder."""
    coefficients = _coefficients(formula, box, action)
    bounds = (
        2 * float(coefficients[0].rad()),
        _WIDEST_GAP * float(coefficients[1].abs_upper()),
        2 * float(coefficients[_ORDER].abs_upper()) / 4**_ORDER,  # that of interpolation at Chebyshev's nodes
    )
    return min((bound for bound in bounds if math.isfinite(bound)), default=math.inf)


def _value(function: sp.Expr, action: sp.Symbol, point: float) -> float:
    return float(_padded(_series(function, {action: arb_series([point], prec=1)}, 1), 1)[0].mid())


def _coefficients(formula: sp.Expr, box: Box, action: sp.Symbol) -> list[arb]:
    """Enclosures over the box of the Taylor coefficients along one action, in units of the box's width."""
    length = _ORDER + 1
    series = {
        name: arb_series([arb(low).union(high), high - low if name == action else 0], prec=length)
        for name, (low, high) in box.items()
    }
    usual, ctx.cap = ctx.cap, length  # flint cuts every series off at its cap
    try:
        return _padded(_series(formula, series, length), length)
    finally:
        ctx.cap = usual


def _series(formula: sp.Expr, actions: Mapping[sp.Symbol, arb_series], length: int) -> arb_series:
    if formula.is_Symbol:
        return actions[formula]
    if not formula.free_symbols:
        return arb_series([_constant(formula)], prec=length)
    parts = [_series(part, actions, length) for part in formula.args]
    if formula.is_Add or formula.is_Mul:
        return reduce(add if formula.is_Add else mul, parts)
    if formula.is_Pow:
        is_constant = not formula.exp.free_symbols
        return _power(parts[0], _constant(formula.exp), length) if is_constant else (parts[0].log() * parts[1]).exp()
    if isinstance(formula, sp.Abs):
        return _absolute(parts[0], length)
    if isinstance(formula, sp.tanh):
        return _tanh(parts[0], length)
    return getattr(parts[0], type(formula).__name__)()  # exp, log, sin, cos and tan


@lru_cache(4096)
def _constant(number: sp.Expr) -> float:
    value = complex(number)
    return math.nan if value.imag else value.real


def _power(base: arb_series, exponent: float, length: int) -> arb_series:
    value = _padded(base, length)[0]
    least, most = value.abs_lower(), value.abs_upper()
    if exponent.is_integer() and exponent >= 0:
        power = _padded(base ** int(exponent), length)
        if exponent % 2 == 0:  # a product of balls forgets that a square is never negative
            power[0] = (least**exponent).union(most**exponent)
        return arb_series(power, prec=length)
    if value > 0:
        return (base.log() * exponent).exp()
    if value < 0 and exponent.is_integer():
        return _power(-base, exponent, length) * (-1) ** int(exponent)
    return _rough([arb(0).union(most**exponent)] if exponent > 0 else [], length)


def _absolute(argument: arb_series, length: int) -> arb_series:
    value, slope, *_ = _padded(argument, length + 1)
    if value > 0 or value < 0:
        return argument if value > 0 else -argument
    return _rough([arb(0).union(value.abs_upper()), slope.union(-slope)], length)


def _tanh(argument: arb_series, length: int) -> arb_series:
    value = _padded(argument, length)[0]
    if value.mid() < 0:
        return -_tanh(-argument, length)
    series = _padded(2 * _power(1 + (-2 * argument).exp(), -1.0, length) - 1, length)
    return arb_series([value.lower().tanh().union(value.upper().tanh()), *series[1:]], prec=length)


def _rough(known: list[arb], length: int) -> arb_series:
    """A series of which only the first coefficients are bounded."""
    return arb_series([*known, *[arb.nan()] * length][:length], prec=length)


def _padded(series: arb_series, length: int) -> list[arb]:
    coefficients = series.coeffs()
    return [*coefficients, *[arb(0)] * (length - len(coefficients))]
