"""Read-only containers for results."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    import numpy as np

Key = TypeVar("Key")
Value = TypeVar("Value")
Array = TypeVar("Array", bound="np.ndarray[Any, Any]")


class FrozenMapping(Mapping[Key, Value]):
    """Like `types.MappingProxyType`, but it can be pickled."""

    def __init__(self, items: Mapping[Key, Value]) -> None:
        self._items = dict(items)

    def __getitem__(self, key: Key) -> Value:
        return self._items[key]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return repr(self._items)


def read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array
