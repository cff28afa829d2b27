"""Which theorem on convergence applies to a model. docs/convergence.md states each, with its proof."""

from collections.abc import Callable, Iterable
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np
import sympy as sp
from flint import fmpq

from mads.analysis.convergence import functions, reciprocity
from mads.analysis.convergence.curvature import Curvature
from mads.analysis.convergence.functions import LyapunovFunction
from mads.analysis.convergence.lipschitz import has_bounded_slopes
from mads.analysis.convergence.protocols import Protocol, protocol_of
from mads.analysis.convergence.reciprocity import Tie
from mads.analysis.convergence.result import Convergence, Kind
from mads.analysis.equilibria.structure.logit_form import logit_form
from mads.analysis.equilibria.structure.tabulation import tabulated
from mads.common.runtime.budget import Budget, bounded
from mads.models.expressions.constants import in_sympy, sign, substituted
from mads.models.game.game import Game
from mads.models.loading import ModelLike, load
from mads.models.spec.model import Model

_MAX_FORMULA_SIZE = 40  # actions


def prove_convergence(model: ModelLike) -> Convergence | None:
    """A proof that every orbit converges, with its Lyapunov function. None says nothing either way.

    `fixed_points` has the same proof, and strengthens it where it finds that there is one fixed point.

    >>> import mads
    >>> prove_convergence(mads.load("rock-scissors-paper", eps_Y=-0.5, alpha=1e-7))
    <Convergence 'unique', by zero-sum structure>
    """
    return _proof(load(model))


@lru_cache(8)
def _proof(model: Model) -> Convergence | None:
    game = model.evaluated
    if game.variables or game.chain:
        return None
    form = logit_form(tabulated(game))
    is_reshaped = form is not None and form.has_same_dynamics and not form.has_same_rewards
    game = tabulated(form if form and is_reshaped else game)
    protocols = game.by_agent(protocol_of)
    if not game.dimension or None in protocols:
        return None
    theorems = _Theorems(model, game, protocols, not is_reshaped)  # type: ignore[arg-type]
    best = None
    for theorem in (theorems.monotone, theorems.potential, theorems.contraction, theorems.nearly_monotone):
        if (found := theorem()) and found.kind == "unique":
            return found
        best = best or found
    return best or theorems.by_parts()


class _Theorems:
    def __init__(self, model: Model, game: Game, protocols: list[Protocol], has_same_rewards: bool) -> None:
        self.model, self.game, self.protocols, self.has_same_rewards = model, game, protocols, has_same_rewards
        self.agents, distinct = len(game.sizes), set(protocols)
        self.kinds = {own.kind for own in distinct}
        self.all_respond = all(own.gain != 0 for own in distinct)
        self.all_forget = all(own.loss != 0 and own.mutation == 0 for own in distinct)
        self.only_tasks = (
            bool(model.tasks) and len(game.formulas) == self.agents and not model.rewards and has_same_rewards
        )

    def monotone(self) -> Convergence | None:
        """Zero-sum games, and others in which no change of play raises its own weighted rewards."""
        if self.game.discrete or self.game.formulas or not self._has_discontent or self._ties is None:
            return None
        explores = [own.explores or size == 1 for own, size in zip(self.protocols, self.game.sizes, strict=True)]
        weights: list[Any] | None = [1] * self.agents
        if not self._ties:
            is_strict, method = all(explores), "constant rewards"
            grounds = "no play changes the differences between an agent's rewards"
        elif weights := reciprocity.zero_sum_weights(self._ties, self.agents):
            is_strict, method = all(explores), "zero-sum structure"
            grounds = "the game is zero-sum, up to each agent's scale and to terms that its own action does not change"
        elif self._curvature and (weights := next(filter(self._curvature.is_monotone, self._guesses()), None)):
            is_strict, method = self._curvature.is_monotone(weights, strictly_but_for=explores), "monotonicity"
            grounds = "the game is monotone: no change of play raises the weighted rewards of that same change"
        else:
            return None
        if self.kinds == {"selection"} and not is_strict:
            return None  # the function may be conserved
        is_unique = all(explores) if self.kinds == {"selection"} else is_strict
        return self._found("unique" if is_unique else "fixed-points", method, grounds, weights, functions.discontent)

    def potential(self) -> Convergence | None:
        if not self.all_respond or self._ties is None:
            return None
        if not (weights := reciprocity.potential_weights(self._ties, self.agents)):
            return None
        grounds = "the game has a potential, up to each agent's scale and to terms that its own action does not change"
        if self.game.discrete:
            if self.kinds != {"selection"} or not self._curvature:
                return None
            if not self._curvature.allows_steps(weights, [(2 - own.loss) / own.gain for own in self.protocols]):
                return None
            grounds = "the game has a potential, and the steps are too short to overshoot it"
        terms = functions.exploration_cost
        return self._found("fixed-points", "a potential", grounds, weights, terms, has_potential=True)

    def contraction(self) -> Convergence | None:
        if self.game.formulas or not self._couplings or (scales := self._couplings.contraction_scales()) is None:
            return None
        grounds = "learning is a contraction: the agents forget faster than they move each other"
        return self._found("unique", "contraction", grounds, 1 / scales, functions.distance, is_largest=True)

    def nearly_monotone(self) -> Convergence | None:
        if self.game.discrete or not self._has_discontent or not self._couplings:
            return None
        kappas = (substituted(task.kappa, self.model.substitutions) for task in self.model.tasks)
        if self.game.formulas and not (self.only_tasks and all(sign(kappa + 1) in (0, 1) for kappa in kappas)):
            return None
        if (weights := self._couplings.monotone_weights(equal_weights=self.only_tasks)) is None:
            return None
        grounds = "exploration outweighs all that a change of play can add to its own weighted rewards"
        return self._found("unique", "monotonicity", grounds, weights, functions.discontent)

    def by_parts(self) -> Convergence | None:
        """With memory loss, the correlations between an agent's independent roles decay."""
        game = self.model.evaluated
        has_only_tables = self.model.is_plain and not game.formulas and len(game.terms) == len(self.model.payoffs)
        if not (has_only_tables and self.has_same_rewards and self.all_forget and self.kinds == {"selection"}):
            return None
        from mads.analysis.equilibria.structure.parts import Parts  # loads scipy.sparse

        if (parts := Parts(self.model, Budget())).count == 1:
            return None
        proofs = []
        for part in parts.distinct():
            if part.game.dimension:
                if (proof := _proof.__wrapped__(part)) is None:
                    return None
                proofs.append(proof)
        kind: Kind = "unique" if all(proof.kind == "unique" for proof in proofs) else "fixed-points"
        grounds = f"the model falls into {parts.count:,} independent games, each of which converges"
        return Convergence(self.model, kind, "independent games", grounds, None, tuple(proofs))

    @property
    def _has_discontent(self) -> bool:
        """Selection's term measures the distance from rest, and the others' the motion. The two do not add up."""
        return self.all_respond and (self.kinds == {"selection"} or "selection" not in self.kinds)

    @cached_property
    def _ties(self) -> list[Tie] | None:
        game, model = self.game, self.model
        if len(model.grids) == self.agents and not (game.formulas or model.payoffs) and self.has_same_rewards:
            return bounded(reciprocity.density_ties, model, seconds=0.5)
        if not game.formulas:
            return reciprocity.table_ties(game)
        if self.only_tasks:  # their rewards are the gradient of one function, so all weights must be equal
            ties = reciprocity.table_ties(game)
            one = fmpq(1) if game.is_rational else sp.S.One
            return None if ties is None else [*ties, *(Tie(0, agent, one, False) for agent in range(self.agents))]
        if game.size > _MAX_FORMULA_SIZE or not has_bounded_slopes(game):
            return None
        return bounded(reciprocity.formula_ties, game, seconds=0.5)

    @cached_property
    def _curvature(self) -> Curvature | None:
        is_affine = self._ties is not None and all(tie.is_linear for tie in self._ties)
        return Curvature.of(self.game) if is_affine and not self.model.grids else None

    @cached_property
    def _couplings(self) -> Any:
        if not self.all_forget or (form := logit_form(self.game)) is None:
            return None
        from mads.analysis.equilibria.structure.uniqueness import Couplings  # loads scipy.sparse

        couplings = Couplings(form, Budget())
        return couplings if couplings.is_usable else None

    def _guesses(self) -> Iterable[list[Any]]:
        """Weights that cancel or match what different agents do to each other, and equal ones."""
        between = [tie for tie in self._ties or () if tie.first != tie.second]
        sizes = [tie._replace(ratio=abs(tie.ratio)) for tie in between if tie.ratio]
        return filter(None, [reciprocity.potential_weights(sizes, self.agents), [1] * self.agents])

    def _found(
        self, kind: Kind, method: str, grounds: str, weights: Any, term: Callable[[Protocol], sp.Expr], **form: bool
    ) -> Convergence:
        terms = tuple(map(cache(term), self.protocols))
        exact = tuple(map(cache(_exact), weights))
        function = LyapunovFunction(self.game, exact, terms, has_same_rewards=self.has_same_rewards, **form)
        return Convergence(self.model, kind, method, grounds, function)


def _exact(weight: Any) -> sp.Expr:
    if isinstance(weight, fmpq):
        return in_sympy(weight)
    return sp.Rational(float(weight)) if isinstance(weight, np.floating) else sp.S(weight)
