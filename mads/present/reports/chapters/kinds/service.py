"""The report's chapter on task servicing."""

from dataclasses import replace

import numpy as np

from mads.analysis.studies.service import Theory, service, theory_of, with_structure
from mads.common.documents.document import Block, Equations, Figure, Math, Paragraph, Table, Text
from mads.common.documents.figures import figure_of
from mads.models.game.game import Floats
from mads.models.spec.model import Model
from mads.present.plots.orbits.service import plot_reward_structures, plot_service
from mads.present.reports.chapter import Chapter
from mads.present.reports.study import Study

TITLE = "Task servicing"
_KAPPAS = (0, 1, 4)
_MAX_COMPARED_SIZE = 60  # actions, where each point of the comparison needs a search


def write(study: Study) -> Chapter | None:
    model, seed = study.model, study.seed
    if not model.tasks:
        return None
    measured, theory = service(model, points=study.points, seed=seed), theory_of(model)
    blocks = [*measured.blocks(), Figure("service", figure_of(plot_service, measured), "Achieved and desired service.")]
    if theory is not None:
        blocks += _theory_blocks(model, theory)
    is_boltzmann = all(learner.is_boltzmann for learner in set(model.evaluated.learners))
    if theory is not None or (is_boltzmann and model.game.size <= _MAX_COMPARED_SIZE):
        gains = np.geomspace(0.3, 300, 13 if theory is None else 60)
        source = "numerical" if theory is None else "from the closed form"
        caption: Text = [
            "Reward structures compared at equilibrium (",
            source,
            "). ",
            Math(r"\kappa"),
            " is the charge for tasks left waiting.",
        ]
        achieved = _structures(model, theory, gains, seed)
        blocks.append(
            Figure("reward-structures", figure_of(plot_reward_structures, gains, measured.desired, achieved), caption)
        )
    return Chapter(blocks, [measured.summary()])


def _structures(model: Model, theory: Theory | None, gains: Floats, seed: int) -> dict[str, Floats]:
    if theory is None:
        return {
            rf"$\kappa = {kappa}$": np.array(
                [service(with_structure(model, gain, kappa), seed=seed).achieved for gain in gains]
            )
            for kappa in _KAPPAS
        }
    achieved = {}
    for idle, note in ((False, ""), (True, ", may idle")):
        for kappa in _KAPPAS:
            variant = replace(theory, kappa=kappa, idle=idle)
            achieved[rf"$\kappa = {kappa}$" + note] = np.array([variant.service(gain) for gain in gains])
    return achieved


def _theory_blocks(model: Model, theory: Theory) -> list[Block]:
    rows = [
        r"N x_i &= \frac{1}{k_i} W\left(\frac{k_i N e^{k_i \sigma_i}}{Z}\right)",
        r"k_i &= \frac{\beta}{\alpha} (1 + \kappa \, \Theta(d_i))",
    ]
    blocks: list[Block] = [
        Paragraph(
            [
                "With memory loss the ",
                Math("N"),
                " agents end up alike. With Lambert's ",
                Math("W"),
                ", the deficits ",
                Math(r"d_i = \sigma_i - N x_i"),
                " and the constant ",
                Math("Z"),
                " that normalises the strategy,",
            ]
        ),
        Equations(rows),
    ]
    limit = theory.deficit_coefficients()
    if limit is not None:
        level: Text = Math(r"c = \log(N - \sum_i \sigma_i)") if theory.idle else [Math("c"), " makes them sum to zero"]
        error = Math(rf"\Vert \mathbf{{d}} \Vert \approx {np.linalg.norm(limit):.4f} \, \alpha / \beta")
        blocks.append(
            Paragraph(
                [
                    "For large ",
                    Math(r"\beta/\alpha"),
                    " the deficits are ",
                    Math(r"d_i \approx (\log \sigma_i - c)/k_i"),
                    ", where ",
                    level,
                    ", so the service error is ",
                    error,
                    ".",
                ]
            )
        )
    rates: Text = [
        Math(r"\alpha (1 + N \nu)"),
        ", where ",
        Math(r"\nu"),
        " runs over the non-zero eigenvalues of ",
        Math(r"D \operatorname{diag}(\mathbf{k})"),
    ]
    blocks.append(
        Paragraph(
            [
                "Differences between agents decay at the rate ",
                Math(r"\alpha"),
                ". Service settles faster, at the rates ",
                rates,
                ".",
            ]
        )
    )
    if model.game.sizes[0] > 1:
        table = [
            [f"{gain}", f"{theory.error(gain):.4g}", f"{theory.approach_rates(1, gain)[0]:.4g}"]
            for gain in (1, 10, 100, 1000)
        ]
        blocks.append(
            Table(
                [Math(r"\beta/\alpha"), "Service error", ["Slowest rate of approach / ", Math(r"\alpha")]],
                table,
                align="rrr",
            )
        )
    return blocks
