"""What the recorder asks of a network, whichever framework it comes from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Protocol

from neuroreel.errors import RecordingError
from neuroreel.recording.batches import Array, Inputs

INPUT, LOGITS, OUTPUT = "input", "logits", "output"
MOST_LAYERS = 12
BATCH_VALUES = 2**23  # A batch holds about this many values in the widest layer.


@dataclass(frozen=True)
class Head:
    """What is known of the network's output before any label is seen."""

    width: int = 0  # Scores for each row. 0 if the output cannot be scores.
    linear: bool = False  # The scores come straight from weights, so they are not probabilities.
    squashed: bool = False  # They come from a softmax or a sigmoid.
    has_logits: bool = False  # The values that are recorded as OUTPUT are surely logits.
    classes: Sequence[Any] | None = None  # What each score stands for, if the model says.
    decides: bool = False  # The model gives classes itself, in place of scores.
    regressor: bool = False


@dataclass(frozen=True)
class Reading:
    """One batch's way through a network."""

    layers: dict[str, Array]  # Each (n_rows, width), in running order. OUTPUT is the last.
    units: dict[str, int]  # How many each layer has in the network, before any pooling.
    outputs: Array | None  # Classes (n_rows,) if the head decides, else scores (n_rows, width).


class Network(Protocol):
    head: Head
    names: list[str]  # The layers to keep. A reading also has INPUT, if that is numbers.
    input_shape: tuple[int, ...]  # Of one row of the pooled input.
    batch_rows: range  # How many rows it takes at once.
    axis: int  # Where the rows are in X.

    def read(self, inputs: Inputs) -> Reading:
        """Run the network on one batch."""


def batch_rows(widest: int) -> range:
    """Never give one row alone: a `squeeze()` in the model would drop its axis."""
    return range(2, min(max(BATCH_VALUES // max(widest, 1), 4), 1024) + 1)


def requested(layers: Sequence[Any], inner: Iterable[str]) -> list[str]:
    """Return the names in `layers` in running order, which `inner` gives."""
    known = [INPUT, *(name for name in inner if name not in (INPUT, OUTPUT)), OUTPUT]
    wanted = [OUTPUT if name == LOGITS else name for name in layers]
    if unknown := [name for name in wanted if name not in known]:
        shown, lead = known, "It has"
        if len(known) > 30:
            shown, lead = get_close_matches(str(unknown[0]), known, 10, 0), "The nearest names are"
        raise RecordingError(
            f"The model has no layer {unknown[0]!r} that gives values for each row. "
            f"{lead}: {', '.join(map(repr, shown))}."
        )
    return [name for name in known if name in wanted]
