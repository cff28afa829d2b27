"""The page of a sweep."""

from hopfield.reporting.pages import figure
from mads.common.documents.document import Document, reproduction
from mads.common.provenance import Provenance
from mads.common.sweeps.plots import REPEATS
from mads.common.sweeps.result import Sweep


def sweep_document(sweep: Sweep, quantity: str | None, command: str) -> Document:
    """`quantity` is the one to draw, by default the first."""
    made = sweep.provenance
    caption = "Over several seeds, a curve is the mean, in a band of two standard errors."
    drawable = sum(sweep.dataset.sizes[name] > 1 for name in sweep.axes if name not in REPEATS) <= 2
    figures = [figure("sweep", Sweep.plot, sweep, caption, quantity=quantity)] if drawable else []
    blocks = [*figures, *sweep.blocks()]
    provenance = Provenance(made["settings"], made["tolerances"], made["seed"])
    return Document(f"{made['title']}: a sweep of {made['analysis']}", [*blocks, reproduction(provenance, command)])
