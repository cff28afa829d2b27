"""Rewards in short notation: named matrices, agent by agent or, for a collective, in indexed form."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import sympy as sp

from mads.common.documents.document import Block, Equations, Math, Paragraph, Text
from mads.common.runtime.budget import bounded
from mads.models.game.game import Exacts
from mads.models.kinds.parts import Payoff
from mads.models.kinds.tasks import task_deficits, task_formulas
from mads.models.spec.lowering import reward_formulas
from mads.models.spec.model import Model
from mads.symbolic.latex import typeset
from mads.symbolic.latex.density_text import density_rewards
from mads.symbolic.latex.notation import Notation, lettered

_MAX_PRINTED_ENTRIES = 400
_MAX_KINDS = 4  # of table in an indexed equation
_MAX_PRINTED_FORMULAS, _MAX_FORMULA_SIZE = 16, 60
_MATRIX_LETTERS = "ABEF"  # C centres and D is a covariance


def matrix_names(model: Model) -> dict[int, str] | None:
    """A and B by receiving agent, for the plain game of two agents with one matrix each."""
    shape = sorted((term.agent, term.against) for term in model.stated.terms)
    has_roles = any(agent.roles for agent in model.agents)
    is_plain = (
        shape == [(0, (1,)), (1, (0,))] and len(model.agents) == 2 and not model.stated.stage_formulas and not has_roles
    )
    return {0: "A", 1: "B"} if is_plain else None


@lettered
def reward_blocks(notation: Notation) -> list[Block]:
    text = _RewardText(notation)
    rows = text.indexed() if notation.is_indexed else text.spelt_out()
    opening = f"The expected reward of each action {'in one round is' if notation.model.states else 'is'}"
    rows = [] if len(notation.model.densities) == len(notation.labels) else rows
    blocks: list[Block] = [Paragraph(opening), Equations(rows + density_rewards(notation) + text.formulas())]
    if text.remarks:
        blocks.append(Paragraph([[remark, " "] for remark in text.remarks.values()]))
    printable = {name: table for name, table in text.tables.items() if table.size <= _MAX_PRINTED_ENTRIES}
    definitions = [row for name, table in printable.items() for row in _table_rows(name, table, notation)]
    if definitions:
        blocks += [Paragraph("Each table's rows are the receiving agent's own actions:"), Equations(definitions)]
    return blocks


def _table_rows(name: str, table: Exacts, notation: Notation) -> list[str]:
    """A vector as a row, and a tensor as its slices."""
    matrices = {rf"({name})^{{\top}}": [table]} if table.ndim == 1 else {name: table}
    if table.ndim > 2:
        matrices = {
            rf"({name})_{{{','.join(str(i + 1) for i in index)},\ast,\ast}}": table[index]
            for index in np.ndindex(table.shape[:-2])
        }
    names = notation.lettering.names
    return [row for left, entries in matrices.items() for row in typeset.matrix(left, sp.Matrix(entries), names)]


class _RewardText:
    def __init__(self, notation: Notation) -> None:
        self.notation, self.model = notation, notation.model
        self.reward = r"\mathbf{r}" if self.model.states else r"\mathbf{R}"
        self.tables: dict[str, Exacts] = {}
        self.remarks: dict[Hashable, Text] = {}

    def spelt_out(self) -> list[str]:
        terms = defaultdict(list)
        plain, seen, shared = matrix_names(self.model), Counter[str](), dict[int, str]()
        for payoff, term in zip(self.model.payoffs, self.model.stated.terms, strict=False):
            owners = "".join(self.notation.labels[agent] for agent in (term.agent, *term.against))
            seen[owners] += 1
            letter = ((r"\mathbf{c}", "A", "U") if self.model.states else (r"\mathbf{r}", "A", "T"))[
                min(len(term.against), 2)
            ] + f"^{{{owners}}}"
            name = plain[term.agent] if plain else letter + (f"_{{{seen[owners]}}}" if seen[owners] > 1 else "")
            name = shared.setdefault(id(payoff.table), name) if self.model.states else name
            terms[term.agent].append(self._term(name, payoff, list(map(self.notation.vector, term.against))))
        for agent in {formula.agent for formula in self.model.stated.stage_formulas}:
            terms[agent].append(rf"\mathbf{{f}}^{{{self.notation.labels[agent]}}}")
        sums = (
            (label, " + ".join(terms[agent]) or "0")
            for agent, label in enumerate(self.notation.labels)
            if not self.model.agents[agent].domain
        )
        return [row for label, total in sums for row in typeset.equation(rf"{self.reward}^{{{label}}}", total)]

    def indexed(self) -> list[str]:
        kinds: defaultdict[Any, list[int]] = defaultdict(list)
        contents: dict[int, int] = {}
        for number, payoff in enumerate(self.model.payoffs):
            if id(payoff.table) not in contents:
                contents[id(payoff.table)] = hash((payoff.table.shape, *payoff.table.flat))
            roles = tuple(self.model.locate(name)[1] for name in (payoff.agent, *payoff.against))
            kinds[contents[id(payoff.table)], roles].append(number)
        if len(kinds) > _MAX_KINDS:
            terms = self._general_terms()
        else:
            terms = [
                self._kind_term(letter, numbers)
                for letter, numbers in zip(_MATRIX_LETTERS, kinds.values(), strict=False)
            ]
        if self.model.stated.stage_formulas:
            terms.append(r"\mathbf{f}^{s}")
        return typeset.equation(f"{self.reward}^{{s}}", " + ".join(terms) or "0")

    def formulas(self) -> list[str]:
        """The reward formulas, once for all agents that share them."""
        if not self.model.stated.stage_formulas:
            return []
        agents, tasks = self.model.agents, self.model.tasks
        deficits = [sp.Symbol(f"d_{{{number}}}", real=True) for number in range(1, len(tasks) + 1)]
        sums: dict[int, tuple[sp.Expr, ...]] = {}
        for formula in reward_formulas(self.model) + task_formulas(agents, tasks, deficits):
            earlier = sums.get(formula.agent)
            sums[formula.agent] = tuple(map(sp.Add, earlier, formula.rewards)) if earlier else formula.rewards
        sharers = defaultdict(list)
        for agent, rewards in sums.items():
            sharers[rewards].append(agent)
        lefts = [
            f"f^{{{self._group_label(members, number)}}}_{{{index}}}"
            for number, members in enumerate(sharers.values(), 1)
            for index in self.notation.action_indices(members[0])
        ]
        rights, totals = self._with_totals([*chain(*sharers), *task_deficits(agents, tasks)])
        if len(lefts) > _MAX_PRINTED_FORMULAS or any(len(right.free_symbols) > _MAX_FORMULA_SIZE for right in rights):
            self.remarks["formulas"] = ["The formulas ", Math(r"\mathbf{f}"), " are too long to print; see the model."]
            return []
        if tasks:
            self.remarks["tasks"] = [Math("d_k"), " is the deficit of task number ", Math("k"), "."]
        names = self.notation.names | {name: name.name for name in (*deficits, *totals)}
        lefts += [name.name for name in (*deficits, *totals)]
        sides = zip(lefts, [*rights, *totals.values()], strict=True)
        return [row for left, right in sides for row in typeset.equation(left, right, names)]

    def _group_label(self, agents: list[int], number: int) -> str:
        if len(agents) == 1:
            return self.notation.labels[agents[0]]
        if len(agents) == len(self.model.agents):
            self.remarks["shared"] = ["Every agent ", Math("s"), " has the same formulas."]
            return "s"
        members = ", ".join(self.model.names[agent] for agent in agents[:12]) + (", …" if len(agents) > 12 else "")
        self.remarks[number] = [Math(f"s_{{{number}}}"), f" is any of {members}."]
        return f"s_{{{number}}}"

    def _with_totals(self, expressions: list[sp.Expr]) -> tuple[list[sp.Expr], dict[sp.Symbol, str]]:
        """With a name for an action's total over all agents, where that takes the place of its single terms."""
        totals, columns = {}, defaultdict(list)
        for chance, (_, index) in zip(self.model.stated.state_symbols, self.notation.entries, strict=True):
            columns[index].append(chance)
        for index, (first, *others) in columns.items():
            if 0 < len(others) == len(self.model.agents) - 1:
                total = sp.Symbol(f"S_{{{index}}}", real=True)
                tried = bounded(sp.Tuple(*expressions).xreplace, {first: total - sp.Add(*others)})
                if tried and tried.has(total) and tried.free_symbols.isdisjoint(others):
                    expressions, totals[total] = list(tried), rf"\sum_{{t}} x^{{t}}_{{{index}}}"
        return expressions, totals

    def _term(self, name: str, payoff: Payoff, vectors: Sequence[str]) -> str:
        self.tables[name] = payoff.table
        marginals = [self._marginal(who) + vector for who, vector in zip(payoff.against, vectors, strict=True)]
        lift = self._marginal(payoff.agent) and self._marginal(payoff.agent).strip() + r"^{\top} "
        if len(marginals) < 2:
            return f"{lift}{name} {''.join(marginals)}".strip()
        contraction = rf"{name[0]}(\mathbf{{y}}, \mathbf{{z}})_i = \sum_{{j,k}} {name[0]}_{{ijk}} y_j z_k"
        self.remarks["tensor"] = [Math(contraction), " for a tensor."]
        return f"{lift}{name}({', '.join(marginals)})"

    def _marginal(self, name: str) -> str:
        """The matrix that sums an agent's probabilities over its other roles."""
        position, role = self.model.locate(name)
        if role is None:
            return ""
        roles = self.model.agents[position].roles
        known = [key for key in self.remarks if isinstance(key, tuple)]
        number = [*known, (roles, role)].index((roles, role)) + 1
        choices = self.model.agents[position].role_choices(role)
        self.tables[f"P_{{{number}}}"] = np.array(
            [[sp.Integer(c == k) for c in choices] for k in range(max(choices) + 1)]
        )
        self.remarks[roles, role] = [Math(f"P_{{{number}}}"), f" takes a state to its marginal for the role {role}."]
        return f"P_{{{number}}} "

    def _kind_term(self, letter: str, numbers: list[int]) -> str:
        """One table that many agents use."""
        payoff, terms = self.model.payoffs[numbers[0]], [self.model.stated.terms[number] for number in numbers]
        agents = len(self.model.agents)
        shifts = {tuple((t - term.agent + agents // 2) % agents - agents // 2 for t in term.against) for term in terms}
        pairs = {(term.agent, term.against) for term in terms}
        if len(shifts) <= 2 and len(pairs) == len(terms) == len(shifts) * agents:
            if payoff.against:
                self.remarks["ring"] = f"The {agents:,} agents stand in a ring, so their numbers wrap around."
            vectors = [[rf"\mathbf{{x}}^{{s{f'{d:+}' if d else ''}}}" for d in shift] for shift in sorted(shifts)]
            return " + ".join(self._term(letter, payoff, each) for each in vectors)
        partners = [f"t_{{{k + 1}}}" for k in range(len(payoff.against))] if len(payoff.against) != 1 else ["t"]
        links = rf"N_{{{letter}}}(s)"
        self.remarks[letter] = [
            Math(links),
            " lists the games in which agent ",
            Math("s"),
            " receives ",
            Math(letter),
            ".",
        ]
        members = ",".join(partners) + r" \in " if partners else ""
        return rf"\sum_{{{members}{links}}} " + self._term(letter, payoff, [rf"\mathbf{{x}}^{{{t}}}" for t in partners])

    def _general_terms(self) -> list[str]:
        self.remarks["general"] = "The sums run over the model's payoff tables, with roles multiplied out."
        forms = (
            r"\mathbf{r}^{s}",
            r"\sum_{t} A^{st} \mathbf{x}^{t}",
            r"\sum_{t_1,t_2,\ldots} T^{s t_1 t_2 \ldots}(\mathbf{x}^{t_1}, \mathbf{x}^{t_2}, \ldots)",
        )
        return [forms[kind] for kind in sorted({min(len(term.against), 2) for term in self.model.stated.terms})]
