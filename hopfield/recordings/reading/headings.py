"""What a column's name says that it holds."""

import re
from enum import Enum, auto
from typing import NamedTuple

from mads.common.tables.cells import names_index
from mads.common.tables.links import keyword


class Role(Enum):
    subject = auto()
    session = auto()
    time = auto()
    index = auto()  # numbers or names the rows, in no order that can be relied on
    attribute = auto()  # describes a subject or a session, as a group does


class Heading(NamedTuple):
    """A name that is not `sure` may also be a unit's: a rat is a species, run a behaviour and T a gene."""

    role: Role
    sure: bool


_NUMBERED = "(id|no|nr|num|number|index|idx|name|code|label)"
_TIME_UNIT = "(in)?(s|secs?|seconds?|ms|msec|us|min|mins|minutes?|h|hours?|days?|steps?|points?|stamps?|bins?)"
# For each role, the words that settle it, and those that settle it only with an ending such as ID.
_WORDS = {
    Role.subject: ("subjects?|subj|participants?", "sub|patient|animal|mouse|rat|monkey|individual|person|case"),
    Role.session: ("sessions?|sess|trials?|epoch", "ses|run|scan|block|recording|visit|sweep|file"),
    Role.time: (
        f"time{_TIME_UNIT}?|datetime|seconds",
        f"t{_TIME_UNIT}?|tr|frame|sample|volume|step|bin|date|day|year|obs|observation|row",
    ),
    Role.attribute: (
        "groups?|condition|diagnosis|cohort|treatment|genotype",
        "dx|sex|gender|age|class|label|category|task|site|plot|status",
    ),
}
_IN_BRACKETS = re.compile(r"\s*[(\[].*[)\]]$")


def heading_of(name: str) -> Heading | None:
    """None for a name that suggests nothing but a unit."""
    if names_index(name):
        return Heading(Role.index, sure=True)
    word = keyword(_IN_BRACKETS.sub("", name))
    for role, (sure, doubtful) in _WORDS.items():
        if re.fullmatch(f"({sure}){_NUMBERED}?|({doubtful}){_NUMBERED}", word):
            return Heading(role, sure=True)
        if re.fullmatch(doubtful, word):
            return Heading(role, sure=False)
    return None
