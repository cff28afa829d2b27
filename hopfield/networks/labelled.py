"""Put labelled weights and fields into one order of agents."""

from collections.abc import Mapping, Sequence
from typing import Any

from mads.common.errors import InputError, excerpt
from mads.common.tables.cells import Labels, common_labels, is_default, node_name, order_of
from mads.common.tables.layout import frame_table


def is_frame(source: Any) -> bool:
    return hasattr(source, "columns") and hasattr(source, "iloc")


def aligned(weights: Any, fields: Any, names: Sequence[str] | None) -> tuple[Any, Any, Labels]:
    """Weights, fields and names without pandas. A frame, a series and a dictionary are matched by their labels."""
    labels = None if names is None else tuple(map(str, names))
    if is_frame(weights):
        values, rows, columns = frame_table(weights, "The data frame")
        weight_labels, order = common_labels(rows, columns, "The data frame")
        weights = values[:, order]
        if labels and weight_labels and len(labels) == len(weight_labels) == weights.shape[1]:
            places = _places(weight_labels, labels, "weights")
            weights = weights[places][:, places]
        labels = labels or weight_labels
    if isinstance(fields, Mapping) or (hasattr(fields, "iloc") and fields.ndim == 1):
        field_labels = tuple(map(node_name, fields.keys()))
        listed = list(fields.values()) if isinstance(fields, Mapping) else list(fields.to_numpy())
        places = _places(field_labels, labels or tuple(map(str, range(len(field_labels)))), "fields")
        fields = [listed[place] for place in places]
        only_fields_have_names = names is None and labels and is_default(labels) and not is_default(field_labels)
        if not labels or only_fields_have_names:
            labels = tuple(field_labels[place] for place in places)
    return weights, fields, labels


def _places(labels: Sequence[str], names: Sequence[str], what: str) -> list[int]:
    """Where each agent's name stands among the labels of the weights or the fields."""
    order = order_of(labels, names)
    if order is None:
        raise InputError(
            f"The {what} are labelled {excerpt(', '.join(labels))}, but the agents are {excerpt(', '.join(names))}. "
            "Use the same names, or pass an array in the agents' order."
        )
    return order
