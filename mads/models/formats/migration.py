"""Model files that were exported in format 1 keep the meaning that they had."""

from typing import Any

from mads.common.files.seals import has_broken_seal
from mads.models.spec.model import Model
from mads.models.spec.usage import AmbiguousRates, MistypedTime


def is_export_of_format_1(content: dict[str, Any], text: str) -> bool:
    """`export` wrote all these keys. A file that was edited since may have gained a name that means something else."""
    has_its_keys = content.get("format") == 1 and {"title", "time", "parameters", "agents"} <= content.keys()
    return has_its_keys and not has_broken_seal(text.encode(), ".toml")


def with_meaning_of_format_1(fields: dict[str, Any]) -> Model:
    """There, a parameter with a rate's name was that rate wherever else it stood, and t was the time beside any T."""
    try:
        return Model(**fields)
    except AmbiguousRates as error:
        learning = {rate: rate for rate in error.rates} | fields["learning"]
        model = with_meaning_of_format_1(fields | {"learning": learning})
        if len(model.parameters) > len(fields["parameters"]):  # an export spells out every default
            raise
        return model
    except MistypedTime:
        # A definition shows that T is there on purpose, also in the next export.
        return with_meaning_of_format_1(fields | {"definitions": fields["definitions"] | {"T_is_not_the_time": "T"}})
