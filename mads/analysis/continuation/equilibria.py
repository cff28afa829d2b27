"""Fixed points on one face as solutions of smooth equations in w = -log x, for the actions in use, and the parameters.

For each agent the equations say that its field is the same for all its actions, and that its probabilities sum to 1.
"""

import numpy as np

from mads.analysis.continuation.curve import Curve
from mads.analysis.continuation.window import Window
from mads.analysis.fixed.stability import Spectrum, numerical_spectrum
from mads.models.game import Floats

ABSENT = 1e5  # as w, it makes a probability of exactly zero
_VANISHING = -np.log(1e-6)  # an agent with alpha = 0 that plays an action this rarely is about to drop it
_DIFFERENCE, _DIFFERENCE_AT_CORNERS = 1e-5, 1e-9
_FASTEST_INVASION = 5.0  # only the sign of a larger growth rate matters, and its multiplier could overflow


class Equilibria(Curve):
    """`present` marks the face's actions. Methods with `ys` take rows of points."""

    def __init__(self, window: Window, present: np.ndarray) -> None:
        super().__init__(window)
        self.family, self.present = window.family, present
        self.system = self.family.system
        self.discrete = self.system.game.discrete
        self.may_have_corners = bool(self.system.game.formulas)
        self.used = np.flatnonzero(present)
        self.owner, self._absent_owner = self.system.owner[present], self.system.owner[~present]
        self._same_agent = (self.owner[:, None] == self.owner).astype(float)
        self._centring = np.eye(len(self.owner)) - self._same_agent / self._same_agent.sum(axis=1)
        self._rewards = np.where(self.system.reward_scale > 0, self.system.reward_scale, 1.0)
        self._shifts = np.vstack([np.zeros(self.varied), np.eye(self.varied), -np.eye(self.varied)])

    def information(self, ys: Floats) -> Floats:
        """u for all the game's actions."""
        u = np.full((*ys.shape[:-1], len(self.present)), ABSENT)
        u[..., self.used] = ys[..., : len(self.used)]
        return u

    def log_state(self, ys: Floats) -> Floats:
        return np.where(self.present, self.system.log_state(self.information(ys)), -np.inf)

    def linearise(self, y: Floats) -> tuple[Floats, Floats]:
        residuals, jacobians = self.linearise_rows(y[None])
        return residuals[0], jacobians[0]

    def linearise_rows(self, ys: Floats, difference: float = _DIFFERENCE) -> tuple[Floats, Floats]:
        u, values = self.information(ys), self.values(ys)
        shifted = values[:, None] + difference * self._shifts * self.window.scale(values)[:, None]
        reals = self.family.reals(shifted.reshape(-1, self.varied))
        central = reals[:: len(self._shifts)]
        with np.errstate(all="ignore"):
            fields = self.family.field(np.repeat(u, len(self._shifts), axis=0), reals)[:, self.used]
            fields = fields.reshape(len(ys), len(self._shifts), -1)
            if self.may_have_corners and difference > _DIFFERENCE_AT_CORNERS and len(ys) == 1 and _bends(fields[0]):
                return self.linearise_rows(ys, _DIFFERENCE_AT_CORNERS)
            widths = (shifted[:, 1 : self.varied + 1] - shifted[:, self.varied + 1 :]).sum(axis=2)
            slopes = (fields[:, 1 : self.varied + 1] - fields[:, self.varied + 1 :]) / widths[..., None]
            jacobians = self.family.jacobian(u, central)[:, self.used[:, None], self.used]
            sizes = self._term_sizes(central)[:, self.owner]
            jacobians = self._centring @ np.concatenate([jacobians, slopes.swapaxes(1, 2)], axis=2) / sizes[..., None]
            x = np.exp(-u[:, self.used])
            totals = x @ self._same_agent
            jacobians[..., : -self.varied] -= self._same_agent * (x / totals)[:, None]
            return fields[:, 0] @ self._centring / sizes + np.log(totals), jacobians

    def chart(self, y: Floats) -> tuple[np.ndarray, np.ndarray]:
        """Coordinates on the face near y: the other actions in use, and for each its agent's most likely action."""
        leaders = self.system.leaders(self.information(y))[self.owner]
        return self.used[leaders != self.used], leaders[leaders != self.used]

    def tangent_jacobian(self, y: Floats, u: Floats | None = None) -> Floats:
        """The field's Jacobian in the chart at y; at the state u, if one is given."""
        others, leaders = self.chart(y)
        state = self.information(y) if u is None else u
        jacobian = self.family.jacobian(state[None], self.family.reals(self.values(y)[None]))[0][:, others]
        return jacobian[others] - jacobian[leaders]

    def magnitude(self, y: Floats) -> float:
        """The size of the terms in the Jacobian, which may cancel altogether where several eigenvalues vanish."""
        alpha, _ = self.family.rates(self.family.reals(self.values(y)))
        return float(max(np.abs(self.tangent_jacobian(y)).max(initial=0), alpha.max())) or self.system.rate

    def spectrum(self, y: Floats, jacobian: Floats | None = None, error: float = 1e-13) -> Spectrum:
        reals = self.family.reals(self.values(y))
        forgetting = float(self.family.rates(reals)[0].max())
        along = numerical_spectrum(self.tangent_jacobian(y), error, forgetting, self.discrete)
        if self.present.all():
            return along
        rates = self.invasion_rates(y[None])[0]
        sizes = self._term_sizes(reals)[self._absent_owner]
        signs = np.where(np.abs(rates) > error * sizes, np.sign(rates), 0).astype(int)
        return along.across_faces(np.minimum(rates, _FASTEST_INVASION) if self.discrete else rates, signs)

    def eigenvalues(self, ys: Floats) -> np.ndarray:
        """The values of `spectrum` for rows of neighbouring points, in no order and without verdicts."""
        others, leaders = self.chart(ys[0])
        jacobians = self.family.jacobian(self.information(ys), self.family.reals(self.values(ys)))[..., others]
        along, across = np.linalg.eigvals(jacobians[:, others] - jacobians[:, leaders]), self.invasion_rates(ys)
        if self.discrete:
            along, across = 1 + along, np.exp(np.minimum(across, _FASTEST_INVASION))
        return np.hstack([along, across])

    def invasion_rates(self, ys: Floats) -> Floats:
        """The growth rate of each absent action, for rows of neighbouring points."""
        u = self.information(ys)
        field = self.family.field(u, self.family.reals(self.values(ys)))
        return field[:, self.system.leaders(u[0])[self._absent_owner]] - field[:, ~self.present]

    def ending(self, y: Floats) -> str | None:
        droppable = y[: len(self.used)][~self.family.explores[self.owner]]
        return "face" if (droppable > _VANISHING).any() else super().ending(y)

    def _term_sizes(self, reals: Floats) -> Floats:
        alpha, beta = self.family.rates(reals)
        sizes = np.abs(alpha) + np.abs(beta) * self._rewards
        return np.where(sizes > 0, sizes, 1.0)


def _bends(fields: Floats) -> bool:
    """Whether a corner lies between the rows, which are at the centre, a step up in each parameter, and a step down."""
    ups, downs = np.split(fields[1:] - fields[0], 2)
    return bool(np.abs(ups + downs).max() > 1e-3 * np.abs(ups - downs).max() + 1e-13 * (1 + np.abs(fields).max()))
