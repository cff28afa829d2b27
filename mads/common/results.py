"""Results are data: their fields give their JSON, and their words stand in a module apart."""

from collections.abc import Collection
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Any, ClassVar

from mads.common.documents.document import Block
from mads.common.frozen import FrozenMapping
from mads.common.strict_json import strict

_SUBJECTS = ("model", "network", "provenance")  # fields that say what was analysed, and not what was found


class Record:
    """A dataclass whose JSON has its fields, but for those with `repr=False`, and the attributes in `json_keys`.

    A key that starts with `*` stands for all the keys of that attribute.
    """

    json_keys: ClassVar[tuple[str, ...]] = ()

    @property
    def inapplicable_keys(self) -> Collection[str]:
        """Those that have no meaning for this record, and that the JSON leaves out."""
        return ()

    def as_record(self) -> dict[str, Any]:
        """The JSON's content with its arrays still whole, so that a large result can be printed piece by piece."""
        return json_fields(self, *self.json_keys, without=self.inapplicable_keys)

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints, as plain dictionaries, lists, numbers and text. None stands for what is not finite."""
        return strict(self.as_record())


class Caveat(Record):
    """A limit that results of many kinds can have. `qualified(blocks, caveat)` in `described_in` adds its words."""

    described_in: ClassVar[str]


class Result(Record):
    """What an analysis returns.

    `status` says how far it can be trusted, `method` names the method that ran, and `provenance` holds the settings. A
    subclass gives each as a field, a property or a constant.

    `described_in` names the module whose `blocks(result)` and `summary(result)` put it into words. That module is
    loaded on first use, so no analysis depends on how it is shown.
    """

    described_in: ClassVar[str]

    @property
    def caveat(self) -> "Caveat | None":
        return None

    def as_record(self) -> dict[str, Any]:
        return json_attributes(self, "*provenance", "status", "method") | super().as_record()

    def blocks(self) -> list[Block]:
        """Its paragraphs and tables, which feed the terminal, notebooks and reports alike."""
        blocks = import_module(self.described_in).blocks(self)
        caveat = self.caveat
        return import_module(caveat.described_in).qualified(blocks, caveat) if caveat else blocks

    def summary(self) -> str:
        """The answer in a sentence or two."""
        return import_module(self.described_in).summary(self)

    def __str__(self) -> str:
        from mads.common.documents.render.terminal import to_string  # the renderers are slow to load

        return to_string(self.blocks())

    def _repr_html_(self) -> str:
        from mads.common.documents.render.html import fragment

        return fragment(self.blocks())


def json_fields(record: Any, *more: str, without: Collection[str] = ()) -> dict[str, Any]:
    """A dataclass's fields, and `more` of its attributes. What was analysed and fields with `repr=False` stay out."""
    names = [field.name for field in fields(record) if field.repr and field.name not in _SUBJECTS]
    return json_attributes(record, *(name for name in (*names, *more) if name not in without))


def json_attributes(record: Any, *names: str) -> dict[str, Any]:
    content = {}
    for name in names:
        if name.startswith("*"):
            content.update(_content(getattr(record, name[1:])))
        else:
            content[name] = _content(getattr(record, name))
    return content


def _content(value: Any) -> Any:
    if hasattr(value, "as_record"):
        return value.as_record()
    if hasattr(value, "_fields"):
        return json_attributes(value, *value._fields)
    if is_dataclass(value):
        return json_fields(value)
    if isinstance(value, dict | FrozenMapping):  # other mappings hold arrays, and know what stands beside them
        return {key: _content(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_content(item) for item in value]
    return value
