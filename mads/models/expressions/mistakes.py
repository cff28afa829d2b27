"""Why a text is no expression: the things that people type, each with its remedy."""

import re
from collections.abc import Collection
from difflib import get_close_matches

_NAME = r"(?<!\w)[^\W\d]\w*+"
_NUMBER = r"(?<![\w.])(?>\d+\.?\d*(?:[eE][-+]?\d+)?|\.\d+)"
_OTHER_FUNCTIONS = {
    "ln": "The natural logarithm is called log: write log(...) for ln(...).",
    **dict.fromkeys(("log10", "lg"), "Write the logarithm to base 10 as log(a)/log(10)."),
    "log2": "Write the logarithm to base 2 as log(a)/log(2).",
    "pow": "Write a power as a^b.",
    **dict.fromkeys(("if", "heaviside", "step"), "A comparison such as (count[C] >= M) is 1 or 0."),
}
# The first that is found in the text gives the advice, which may quote the pattern's groups.
_MISTAKES = (
    (r"\A\s*\Z", "It is empty. Write 0 if it is zero."),
    (r"\A\s*=", "It is a spreadsheet's formula. Leave out the =, and name parameters in place of cells."),
    (rf"({_NUMBER})\s*%", r"A percent sign is not read. Write \1% as \1/100."),
    (r"%", "A percent sign is not read. Divide by 100."),
    (r"\\", r"LaTeX is not read. Write alpha for \\alpha, a/b for \\frac{a}{b} and * for \\cdot."),
    (r"([$€£¥])", r"Leave out the unit \1."),
    (r"[⁰¹²³⁴-⁹]", "Write a raised digit with ^, as a^2."),
    (r"[₀-₉]", "Write a lowered digit on the line, as C1 or C_1."),
    (r"[¼-¾⅐-⅞]", "Write a fraction with a slash, as 1/2."),
    (r"√", "Write a root as sqrt(a)."),
    (r"\|", "Write an absolute value as abs(a)."),
    (r"[{}]", "Only round brackets group. Write a subscript as C_1."),
    (
        r"(?<![\w'\"])((?:\w++ ++){1,5}\w++|\d++)\[([^\[\]+*/]*)\]",
        r"Put an agent's name in quotes if it has a space or is a number, as '\1'[\2].",
    ),
    (r"(?<![\w'\"])\[", "Only round brackets group. Square ones name an action, as X[C]."),
    (r"\w['′’](?![\w\[])", "A name has only letters, digits and _. For a prime, write a name such as a_2."),
    (r"(?<![<>=!])=(?!=)", "To compare, write ==, <=, >= or !=. To name an expression, use [definitions]."),
    (r"!(?!=)", "Factorials are not read. For a game in groups, give `group` and use count[...]."),
)
_SLIPS = (
    (rf"{_NUMBER},\d{{3}}\b", "Write numbers without thousands separators, and decimals with a point."),
    (rf"{_NUMBER}[ '’]\d{{3}}\b", "Write numbers without thousands separators."),
    (r"\b(and|or|not|if|else|in)\b ", r"The word \1 is not read. A comparison is 1 or 0, so multiply or add them."),
    (rf"({_NUMBER}) *([^\W\d]\w*)", r"Write a product with *, as \1*\2."),
    (rf"({_NUMBER}) *\(", r"Write a product with *, as \1*(a + b)."),
    (r"([-+*/^])\s*\Z", r"It ends in \1. Complete it, or leave that out."),
    (rf"({_NAME}) +({_NAME}|{_NUMBER})", r"Write a product with *, as \1*\2. A name has no spaces."),
    (r"\) *[\w(]", "Write a product with *, as (a + b)*(c + d)."),
    (rf"{_NUMBER},\d", "Write decimals with a point."),
)


def advice_on(text: str, functions: Collection[str]) -> str | None:
    """The likely cause, if the text shows one. `functions` are those that it may call."""
    return _first(_MISTAKES, text) or _on_calls(text, functions) or _first(_SLIPS, text) or _on_brackets(text)


def _first(mistakes: Collection[tuple[str, str]], text: str) -> str | None:
    for pattern, advice in mistakes:
        match = re.search(pattern, text)
        if match:
            return match.expand(advice)
    return None


def _on_calls(text: str, functions: Collection[str]) -> str | None:
    for name in re.findall(rf"({_NAME}) *\(", text):
        if name in functions or name == "payoff":
            continue
        if name.lower() in _OTHER_FUNCTIONS:
            return _OTHER_FUNCTIONS[name.lower()]
        nearest = get_close_matches(name.lower(), functions, n=1, cutoff=0.8)
        if nearest:
            return f"There is no function '{name}'. Did you mean '{nearest[0]}'?"
        return f"'{name}' is no function. For a product, write {name}*(...). The functions are {', '.join(functions)}."
    match = re.search(rf"\b(ln|{'|'.join(functions)}) +\w", text)
    if match:
        return _OTHER_FUNCTIONS.get(match[1], f"A function takes brackets, as {match[1]}(a).")
    if re.search(r"\blog *\([^()]*,", text):
        return "log takes one argument. For another base, write log(a)/log(2)."
    return None


def _on_brackets(text: str) -> str | None:
    opened, closed = text.count("("), text.count(")")
    return f"Its brackets do not match: {opened} open and {closed} close." if opened != closed else None
