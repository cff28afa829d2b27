"""Gambit's .nfg format, in its payoff and its outcome version. The first player's action changes fastest."""

import re
from collections.abc import Iterator
from functools import cache
from math import prod
from pathlib import Path

import numpy as np
import sympy as sp

from mads.common.errors import InputError, excerpt
from mads.common.files.reading import read_text
from mads.models.expressions.exact_tables import MAX_AXES, MAX_TABLE_ENTRIES
from mads.models.expressions.parsing import exact
from mads.models.formats.normal_form import from_normal_form, to_normal_form
from mads.models.kinds.parts import MAX_ACTIONS
from mads.models.spec.model import Model

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}"]|[^\s{}",]+', re.DOTALL)  # commas only separate
_NUMBER = re.compile(r"[-+]?(?:[0-9]++/[0-9]+|(?:[0-9]++\.?[0-9]*+|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)")


class _Tokens:
    def __init__(self, text: str) -> None:
        self._text, self._matches = text, _TOKEN.finditer(text)
        self._next = next(self._matches, None)
        self._exact = cache(lambda token: exact(token, "the payoff"))

    @property
    def ahead(self) -> str:
        return self._next[0] if self._next else ""

    def take(self, pattern: str | re.Pattern[str], wanted: str) -> str:
        token = self.ahead
        if not re.fullmatch(pattern, token):
            raise self.fault(f"expected {wanted}, but " + (f"found {excerpt(token, 30)}" if token else "the file ends"))
        self._next = next(self._matches, None)
        return token

    def fault(self, cause: str) -> InputError:
        line = self._text.count("\n", 0, self._next.start() if self._next else len(self._text.rstrip())) + 1
        return InputError(f"line {line}: {cause}.")

    def string(self, wanted: str) -> str:
        return re.sub(r'\\(["\\])', r"\1", self.take('(?s)".*"', f"{wanted} in double quotes")[1:-1])

    def number(self) -> sp.Expr:
        return self._exact(self.take(_NUMBER, "a payoff such as 3, 0.5 or 1/3"))

    def whole(self, wanted: str, least: int, most: int) -> int:
        if re.fullmatch("[0-9]{1,18}", self.ahead) and not least <= int(self.ahead) <= most:
            raise self.fault(f"{wanted} must be {least} to {most:,}, but is {self.ahead}")
        return int(self.take("[0-9]{1,18}", wanted))

    def braces(self, content: str) -> Iterator[None]:
        """Yields once for each item up to the closing brace."""
        self.take(r"\{", f"{{ and {content}")
        while self.ahead != "}":
            yield
        self.take(r"\}", "}")

    def rest(self) -> Iterator[None]:
        while self.ahead:
            yield


def read_nfg(path: Path) -> Model:
    text = read_text(path)
    try:
        return parse_nfg(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_nfg(text: str) -> Model:
    tokens = _Tokens(text)
    for pattern in ("NFG", "1", "[RD]"):
        tokens.take(pattern, "the header NFG 1 R (convert an extensive form in Gambit first)")
    title = tokens.string("a title")
    players = [tokens.string("a player's name") for _ in tokens.braces("the players")]
    actions = [_actions(tokens) for _ in tokens.braces("the players' actions")]
    if len(actions) != len(players) or not 1 <= len(players) <= MAX_AXES or not all(actions):
        raise tokens.fault(
            f"there are {len(players)} players and {sum(map(bool, actions))} lists of actions. "
            f"Give 1 to {MAX_AXES} of each"
        )
    sizes = list(map(len, actions))
    needed = prod(sizes) * len(sizes)
    if needed > MAX_TABLE_ENTRIES:
        raise tokens.fault(f"the game has {needed:,} payoffs, and the limit is {MAX_TABLE_ENTRIES:,}")
    if tokens.ahead.startswith('"'):
        tokens.string("a comment")
    payoffs = _outcome_payoffs(tokens, sizes) if tokens.ahead == "{" else [tokens.number() for _ in tokens.rest()]
    if len(payoffs) != needed:
        raise InputError(
            f"a {' x '.join(map(str, sizes))} game needs {needed} payoffs, but there are {len(payoffs)}. "
            "Give one for each player in each profile."
        )
    arrays = np.array(payoffs, dtype=object).reshape([len(sizes), *sizes], order="F")
    return from_normal_form(list(arrays), players, actions, title)


def _actions(tokens: _Tokens) -> list[str]:
    if tokens.ahead == "{":
        return [tokens.string("an action's name") for _ in tokens.braces("names")]
    return [""] * tokens.whole("a number of actions", 1, MAX_ACTIONS)


def _outcome_payoffs(tokens: _Tokens, sizes: list[int]) -> list[sp.Expr]:
    outcomes = [[sp.S.Zero] * len(sizes)]  # outcome 0 pays nothing
    for _ in tokens.braces("the outcomes"):
        tokens.take(r"\{", "{ and an outcome")
        tokens.string("the outcome's name")
        outcomes.append([tokens.number() for _ in sizes])
        tokens.take(r"\}", f"}} after the outcome's {len(sizes)} payoffs")
    chosen = [tokens.whole("an outcome's number", 0, len(outcomes) - 1) for _ in tokens.rest()]
    if len(chosen) != prod(sizes):
        raise InputError(f"the game has {prod(sizes)} profiles, but {len(chosen)} outcome numbers. Give one for each.")
    return [payoff for number in chosen for payoff in outcomes[number]]


def nfg_text(model: Model) -> str:
    """The game at the model's parameter values, with exact payoffs. The format holds no alpha, beta or start."""

    def listed(*texts: str) -> str:
        return " ".join('"' + re.sub(r'(["\\])', r"\\\1", text) + '"' for text in texts)

    profiles = np.column_stack([array.ravel(order="F") for array in to_normal_form(model)])
    if not all(sp.S(payoff).is_Rational for payoff in profiles.flat):
        raise InputError(
            "A .nfg file holds fractions, and some payoffs are irrational. Round them, or export as .toml."
        )
    actions = " ".join(f"{{ {listed(*agent.actions)} }}" for agent in model.agents)
    payoffs = "".join(" ".join(map(str, profile)) + "\n" for profile in profiles)
    return f'NFG 1 R {listed(model.title)} {{ {listed(*model.names)} }}\n{{ {actions} }}\n""\n\n{payoffs}'
