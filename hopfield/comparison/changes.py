"""Set two landscapes side by side."""

from dataclasses import replace

import numpy as np

from hopfield.comparison.flows import Flows, exact_flows, sampled_flows
from hopfield.comparison.result import Comparison
from hopfield.comparison.scores import judge_by
from hopfield.landscapes.basins import assemble, landscape
from hopfield.landscapes.chains.choice import chain_of, check_room, is_halved
from hopfield.landscapes.result import Landscape
from hopfield.networks.field_agent import has_field_agent, with_field_agent
from hopfield.networks.files import NetworkSource, load
from hopfield.networks.network import Network
from hopfield.networks.regulatory.network import refuse_regulatory
from hopfield.updates.rules import UpdateRule
from mads.common.errors import InputError


def compare(
    before: NetworkSource,
    after: NetworkSource,
    *,
    update: str = "random",
    ties: str = "stay",
    samples: int | None = None,
    seed: int = 0,
    flows: bool = False,
    judge: NetworkSource | None = None,
) -> Comparison:
    """The attractors kept, lost and created, scored with the weights of `before` (or of `judge`).

    Args:
        before, after, judge: Networks of the same agents, or anything that `load` takes.
        update, ties, samples, seed: As in `landscape`.
        flows: Also trace where the largest basins went, at the cost of up to twelve more passes over all states.

    >>> compare([[0, 1], [1, 0]], [[0, -1], [-1, 0]]).optimum_share
    BeforeAfter(before=1.0, after=0.0)
    """
    before, after = load(before), load(after)
    judge = before if judge is None else load(judge)
    for network in (before, after, judge):
        refuse_regulatory(network, "A comparison")
    if has_field_agent(after):
        before, judge = with_field_agent(before), with_field_agent(judge)
    rule, networks = UpdateRule(update, ties), (before, _aligned(after, before))
    paired = all(map(rule.mirrors, networks))
    traced: Flows | None
    if flows and samples is None:
        sides, traced = _with_flows(networks, rule, paired)
    else:
        sides = tuple(landscape(each, update=update, ties=ties, samples=samples, seed=seed) for each in networks)
        traced = sampled_flows(sides[0], sides[1], paired) if flows else None
    return Comparison(sides[0], sides[1], judge_by(_aligned(judge, before), sides), traced)


def _with_flows(
    networks: tuple[Network, Network], rule: UpdateRule, paired: bool
) -> tuple[tuple[Landscape, ...], Flows]:
    """The exact landscapes and the flows between them, which need both Markov chains in memory at once."""
    halved = all(is_halved(network, rule) for network in networks)
    check_room(networks, rule, halved)
    chains = tuple(chain_of(network, rule, halved) for network in networks)
    assembled = []
    for network, chain in zip(networks, chains, strict=True):
        basins, error = chain.basins()
        assembled.append(assemble(network, rule, chain, None, error, basin=basins.tolist()))
    sides, orders = zip(*assembled, strict=True)
    return sides, exact_flows(sides, chains, orders, paired or halved)


def _aligned(network: Network, model: Network) -> Network:
    """A network with its agents in the order of the model's. Unnamed agents are matched by position."""
    if network.size != model.size:
        raise InputError(f"The networks have {model.size} and {network.size} agents. Compare networks of one size.")
    if network.names == model.names or not (network.named and model.named):
        return network
    strays = set(model.names) - set(network.names)
    if strays:
        raise InputError(f"Only the first network has an agent named {min(strays)!r}. Use the same names in both.")
    position = {name: place for place, name in enumerate(network.names)}
    order = [position[name] for name in model.names]
    return replace(
        network,
        stored_weights=network.weights_int[np.ix_(order, order)],
        fields_int=network.fields_int[order],
        patterns=network.patterns[:, order],
        names=model.names,
        original=network.original and _aligned(network.original, model),
    )
