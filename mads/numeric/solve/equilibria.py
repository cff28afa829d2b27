"""Fixed points on one face as solutions of equations in the normalised coordinates of the face, and in parameters.

For each block the equations say that its field is the same for all its entries, and that it is normalised. A
variable is an unknown like any other, so its invariant ends are ordinary solutions, and it has no faces.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mads.common.runtime.budget import Budget
from mads.models.game.game import Floats
from mads.numeric.chart import ABSENT
from mads.numeric.frame import NO_REFERENCE, Frame
from mads.numeric.solve.curve import Curve
from mads.numeric.solve.kinks import spectrum_at_kink
from mads.numeric.solve.span import Span
from mads.numeric.solve.spectrum import Spectrum, numerical_spectrum
from mads.numeric.system import System

MAX_DENSE_SIZE = 600
_VANISHING = -np.log(1e-6)  # an agent without memory loss that plays an action this rarely is about to drop it
_OUTSIDE = 1e-8  # a probability this negative has left the simplex
_LONGEST_MOVE = 0.4  # from afar, in units of the scale


class Equilibria(Curve):
    """`present` marks the face's actions, and the system has a free parameter for each span.

    Methods with `ys` take rows of points. `budget` is checked in the products of a large Jacobian.
    """

    def __init__(
        self,
        system: System,
        present: np.ndarray | None = None,
        spans: Sequence[Span] = (),
        budget: Budget | None = None,
    ) -> None:
        super().__init__(spans)
        system = system.in_values
        self.system, self.time, self.budget = system, system.time, budget or Budget()
        self.present = np.ones(system.size, bool)
        self.present[: system.actions] = True if present is None else present[: system.actions]
        self.used, self.chart = np.flatnonzero(self.present), system.restricted(self.present)
        self.may_have_corners = system.has_kinks
        self.may_be_singular = bool(spans) or bool(((system.memory_loss == 0) & (self.chart.sizes > 1)).any())
        self.may_be_singular |= bool(system.game.variables)
        self.variables = self.chart.variable_entries  # where they stand in y

    def coordinates(self, ys: Floats) -> Floats:
        """u for all the system's entries."""
        u = np.full((*ys.shape[:-1], len(self.present)), ABSENT)
        u[..., self.used] = ys[..., : len(self.used)]
        return u

    def point(self, logs: Floats, values: Floats | None = None) -> Floats:
        """y, without parameters, at log x [..., action]."""
        return self.chart.normalised(self.system.coordinates(logs, values)[..., self.used])

    def log_state(self, ys: Floats) -> Floats:
        return self.logs_at(self.coordinates(ys))

    def logs_at(self, u: Floats) -> Floats:
        """A curve's last point may lie past the end of the plain chart or of a range, and is put back on that end."""
        system, entries = self.system, self.system.variable_entries
        if system.game.variables:
            u = u.copy()
            u[..., entries] = system.variables.coordinates(
                system.variables.snapped(system.variables.values(u[..., entries]))
            )
        if system.plain.any():
            u = np.where(system.plain[system.owner], system.onto_simplex(system.normalised(u)), u)
        return np.where(self.present[: self.system.actions], self.system.log_state(u), -np.inf)

    def linearise(self, y: Floats) -> tuple[Floats, Any]:
        residuals, jacobians = self.linearise_rows(y[None])
        return residuals[0], jacobians[0]

    def linearise_rows(self, ys: Floats, held: bool = False) -> tuple[Floats, Any]:
        """If the parameters are `held`, a dense Jacobian has no columns for them."""
        chart, count, varied = self.chart, len(self.used), 0 if held else self.varied
        sizes = self._row_sizes(ys)[..., None, :]
        with np.errstate(all="ignore"):
            shifts, weights = chart.gauge(ys[:, :count])
            if count > MAX_DENSE_SIZE:
                operators = np.empty(len(ys), object)
                operators[:] = [
                    self._operator(y, weight, self._row_sizes(y)) for y, weight in zip(ys, weights, strict=True)
                ]
                return self.residuals(ys) + shifts, operators
            states, system = self._directions[:, : 1 + count + varied].repeat(len(ys), axis=0), self.system
            states[:, 0] = self.coordinates(ys)
            values, kernel = self.values(ys), system.tangent_kernel(count, varied=bool(varied))
            parameters = system.parameters_with_slopes(values) if varied else system.parameters_at(values)
            rows = system.run(kernel, states.reshape(len(ys), -1), parameters).reshape(states.shape)
            rows = chart.centred(rows[..., self.used]) / sizes
            rows[:, 1 : count + 1] -= self._same_block * weights[:, :, None]
            return rows[:, 0] + shifts, rows[:, 1:].swapaxes(1, 2)

    def residuals(self, ys: Floats) -> Floats:
        """The centred field, relative to the size of its terms."""
        field = self.system.field(self.coordinates(ys), self.values(ys))[..., self.used]
        return self.chart.centred(field) / self._row_sizes(ys)

    def term_sizes(self, values: Floats) -> Floats:
        sizes = self.system.scales(values)[1] if self.varied else self.system.block_rates
        return np.where(sizes > 0, sizes, 1.0)

    def approach(self, ys: Floats, changes: Floats) -> Floats:
        chart, u, change = self.chart, ys[:, : len(self.used)], changes[:, : len(self.used)]
        if self.varied:
            moved = ys + changes / np.maximum(1, np.abs(changes / self.scale(ys)).max(axis=1)[:, None] / _LONGEST_MOVE)
            ends = np.transpose([(span.first, span.last) for span in self.spans])
            u, values = moved[:, : len(self.used)], self.values(moved).clip(*ends)
        else:
            in_logarithms = chart.logarithmic[chart.owner]
            u, values = np.where(in_logarithms, self._logarithmic_step(u, change), u + change), ys[:, :0]
        u = chart.onto_simplex(u)
        u[:, self.variables] = u[:, self.variables].clip(*self._ranges)
        return np.hstack([chart.normalised(np.nan_to_num(u, posinf=0, neginf=0)), values])

    def frame(self, y: Floats) -> Frame:
        """As the chart's, but for positions in the whole system."""
        return self.in_system(self.chart.frame(y[: len(self.used)]))

    def in_system(self, frame: Frame) -> Frame:
        """A frame of the face's chart, with the positions that its entries have in the whole system."""
        entries, references, _ = frame
        references = np.where(references == NO_REFERENCE, NO_REFERENCE, self.used[references])
        return Frame(self.used[entries], references, self.system.size)

    def tangent_jacobian(self, y: Floats, u: Floats | None = None) -> Floats:
        """The field's Jacobian in the frame at y; at the state u, if one is given."""
        return self._tangent_jacobians(y, self.coordinates(y) if u is None else u, self.values(y))

    def tangent_product(self, y: Floats) -> Callable[[Floats], Floats]:
        """The product of `tangent_jacobian` with a vector, never dense."""
        frame, u = self.frame(y), self.coordinates(y)

        def product(vector: Floats) -> Floats:
            return frame(self._along(u, frame.entries, vector))

        return product

    def magnitude(self, y: Floats) -> float:
        """The size of the terms in the Jacobian, which may cancel altogether where several eigenvalues vanish."""
        losses = self.system.scales(self.values(y))[0]
        return float(max(np.abs(self.tangent_jacobian(y)).max(initial=0), losses.max())) or self.system.rate

    def spectrum(self, y: Floats, jacobian: Floats | None = None, error: float = 1e-13) -> Spectrum:
        losses, sizes = self.system.scales(self.values(y))
        # A kink of the rewards is a corner that the curve passes. A rule's may run along the whole curve.
        along = self.spectrum_at_kink(y, float(sizes.max())) if self.system.rule_has_kinks else None
        along = along or numerical_spectrum(self.tangent_jacobian(y), error, float(losses.max()), self.time)
        if self.present.all():
            return along
        rates = self.invasion_rates(y[None])[0]
        signs = np.where(np.abs(rates) > error * sizes[self.system.owner[~self.present]], np.sign(rates), 0).astype(int)
        return along.across_faces(self.time.representable(rates), signs)

    def spectrum_at_kink(self, y: Floats, terms: float) -> Spectrum | None:
        u = self.coordinates(y)
        return spectrum_at_kink(lambda nudge: self.tangent_jacobian(y, u + nudge), len(u), terms, self.time)

    def eigenvalues(self, ys: Floats) -> np.ndarray:
        """The values of `spectrum` for rows of neighbouring points, in no order and without verdicts."""
        along = np.linalg.eigvals(self._tangent_jacobians(ys[0], self.coordinates(ys), self.values(ys)))
        across = self.invasion_rates(ys)
        return np.hstack([self.time.values(along), self.time.value_of_exponent(self.time.representable(across))])

    def leading_value_near(self, y: Floats) -> Callable[[Floats], np.ndarray]:
        """The most unstable of the `eigenvalues` at y, as a function of rows of points near y, to first order.

        With its left and right eigenvectors w and v at y, it is w J v. That takes two tangents a row, and no Jacobian.
        """
        frame, time = self.frame(y), self.time
        eigenvalues, right = np.linalg.eig(self.tangent_jacobian(y))

        def across(ys: Floats) -> np.ndarray:
            return time.value_of_exponent(time.representable(self.invasion_rates(ys)))

        leader = int(self.margins(np.append(time.values(eigenvalues), across(y[None]))).argmax())
        if leader >= len(eigenvalues):
            return lambda ys: across(ys)[:, leader - len(eigenvalues)]
        left, vector = np.linalg.pinv(right)[leader], right[:, leader] @ frame.basis
        parts = np.array([vector.real, vector.imag])

        def along(ys: Floats) -> np.ndarray:
            images = frame(self.system.tangents(self.coordinates(ys), parts, self.values(ys)))
            return time.values((images[:, 0] + 1j * images[:, 1]) @ left)

        return along

    def invasion_rates(self, ys: Floats) -> Floats:
        """The growth rate of each absent action, for rows of neighbouring points."""
        if self.present.all():
            return ys[:, :0]
        u = self.coordinates(ys)
        return -self.system.behind_leader(u, self.system.field(u, self.values(ys)))[:, ~self.present]

    def is_outside(self, ys: Floats) -> NDArray[np.bool_]:
        """[...]: whether a probability is negative, or a variable out of its range."""
        is_negative = ys[..., : len(self.used)][..., self.chart.plain[self.chart.owner]] > 100 * _OUTSIDE
        return np.asarray(is_negative.any(axis=-1) | self._is_beyond(ys, self._wide_ranges))

    def ending(self, y: Floats) -> str | None:
        has_left = (y[: len(self.used)] > self._bounds).any() or self._is_beyond(y, self._ranges)
        return "face" if has_left else super().ending(y)

    def _is_beyond(self, ys: Floats, ranges: Floats) -> NDArray[np.bool_]:
        u = ys[..., self.variables]
        return np.asarray(((u < ranges[0]) | (u > ranges[1])).any(axis=-1))

    @cached_property
    def _ranges(self) -> Floats:
        return self.system.variables.bounds(_OUTSIDE)

    @cached_property
    def _wide_ranges(self) -> Floats:
        return self.system.variables.bounds(100 * _OUTSIDE)

    def _row_sizes(self, ys: Floats) -> Floats:
        """The size of the terms in each equation. Those of a variable grow with it, where it is far beyond its unit."""
        sizes = self.term_sizes(self.values(ys))[..., self.chart.owner]
        if self.system.game.variables:
            sizes = np.array(np.broadcast_to(sizes, (*ys.shape[:-1], len(self.used))))
            sizes[..., self.variables] *= np.maximum(1, np.abs(ys[..., self.variables]))
        return sizes

    @cached_property
    def _bounds(self) -> Floats:
        return np.select([self.system.can_die, self.chart.plain], [_VANISHING, _OUTSIDE], np.inf)[self.chart.owner]

    @cached_property
    def _directions(self) -> Floats:
        """[1, row, N]: room for a state, a vector for each unknown coordinate, and a zero one for each parameter."""
        rows = np.zeros((1, 1 + len(self.used) + self.varied, self.system.size))
        rows[0, 1 + np.arange(len(self.used)), self.used] = 1
        return rows

    @cached_property
    def _same_block(self) -> Floats:
        return (self.chart.owner[:, None] == self.chart.owner).astype(float)

    def _tangent_jacobians(self, y: Floats, u: Floats, values: Floats) -> Floats:
        frame = self.frame(y)
        return frame(self.system.tangents(u, frame.basis, values)).swapaxes(-1, -2)

    def _along(self, u: Floats, entries: np.ndarray, vector: Floats) -> Floats:
        self.budget.check()
        direction = np.zeros((1, len(u)))
        direction[0, entries] = vector.ravel()
        return self.system.tangents(u, direction)[0]

    def _operator(self, y: Floats, weights: Floats, sizes: Floats) -> Any:
        from scipy.sparse.linalg import LinearOperator

        chart, u = self.chart, self.coordinates(y)

        def product(vector: Floats) -> Floats:
            return chart.centred(self._along(u, self.used, vector)[self.used]) / sizes - chart.totals(weights * vector)

        return LinearOperator((len(self.used),) * 2, product, dtype=float)

    def _logarithmic_step(self, u: Floats, change: Floats) -> Floats:
        """With memory loss, the equations are linear in x where an action is common, and in log x where it is rare.

        A step in log x + gain x follows both, and is undone by Wright's omega function.
        """
        from scipy.special import wrightomega  # slow to load, and most searches never come here

        x, losses = np.exp(-np.where(self.chart.logarithmic[self.chart.owner], u, 0)), self.system.memory_loss
        rise = self.chart.totals(x * change) - change
        moved = u - np.log1p(np.maximum(rise, -0.9))
        forgets = (losses > 0) & self.chart.logarithmic
        if not forgets.any():
            return moved
        gain = max(1.0, self.system.drive[forgets].max() / losses[forgets].min())
        target = gain * x + (1 + gain * x) * rise - u
        scaled = wrightomega(target + np.log(gain))
        return np.where(forgets[self.chart.owner], np.where(scaled > 1, np.log(gain / scaled), scaled - target), moved)
