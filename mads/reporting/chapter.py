"""What each topic contributes to a report."""

from collections.abc import Sequence
from typing import NamedTuple

from mads.common.document import Section, Text


class Chapter(NamedTuple):
    findings: Sequence[Text]  # plain sentences for the report's opening
    section: Section
