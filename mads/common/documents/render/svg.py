"""matplotlib's SVG, without the bytes that no one can see."""

import re

_GEOMETRY = re.compile(r' (?:d|x|y)="[^"]*"|translate\([^)]*\)')
_DECIMAL = re.compile(r"(?<![\d.])\d{1,3}\.\d+")
_GLYPH = re.compile(r'(?:(?<=<path id=")|(?<=href="#))[^"]+')


def compact(source: bytes) -> bytes:
    """Lengths keep four digits, which is a tenth of a point or finer, and the names of shapes become numbers."""
    names: dict[str, int] = {}
    text = re.sub(r"\n +<", "\n<", source.decode())
    text = re.sub(r'<g id="[^"]*"', "<g", text)
    text = _GLYPH.sub(lambda name: f"g{names.setdefault(name[0], len(names))}", text)
    text = re.sub(r' style="[^"]*"', lambda style: re.sub(r"(?<=[:;]) ", "", style[0]), text)
    return _GEOMETRY.sub(lambda found: _shortened(found[0]), text).encode()


def _shortened(geometry: str) -> str:
    rounded = _DECIMAL.sub(lambda number: f"{round(float(number[0]), 3):.4g}", geometry)
    return re.sub(r"\s*([MLQCz])\s*", r"\1", rounded)
