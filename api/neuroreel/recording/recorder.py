"""`neuroreel.record` and `neuroreel.show`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from neuroreel.errors import RecordingError
from neuroreel.local.runner import Run, run
from neuroreel.recording.batches import Array, Inputs, batches, is_shuffled
from neuroreel.recording.frameworks import opened
from neuroreel.recording.grid import grid_values
from neuroreel.recording.labels import check_lengths, checked, one_per_row, required_per_row
from neuroreel.recording.layers_file import Recording, layer_name
from neuroreel.recording.network import INPUT, LOGITS, OUTPUT, Network, Reading
from neuroreel.recording.pictures import pictures_of
from neuroreel.recording.predictions import condensed, doubt, output_name, paired, with_classes
from neuroreel.recording.sampling import Reservoir

MOST_ROWS = 10_000
# With its pictures or its grid, a recording then fits a service's default limit on an upload.
MOST_BYTES = 96 * 2**20


def record(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    layers: Sequence[Any] | None = None,
    classes: Sequence[Any] | None = None,
    names: Sequence[str] | None = None,
    max_rows: int | None = None,
) -> Recording:
    """Return the values that `X` takes in the layers of `model`, and the model's predictions.

    `model` is a `torch.nn.Module`, a scikit-learn MLP or Pipeline, or an ONNX file. `X` is an
    array, a tensor, a DataFrame, a dict or tuple of them, or a DataLoader. `y` has a label or a
    target for each row. `layers` names the layers to keep, `classes` what the model's outputs
    stand for, and `names` the rows. Of more than `max_rows` rows, a random sample is kept.
    """
    if layers is not None:
        is_one = isinstance(layers, str) or not isinstance(layers, Iterable)
        layers = [layers] if is_one else list(layers)
    if max_rows is not None and max_rows < 1:
        raise RecordingError("`max_rows` must be at least 1.")
    if is_shuffled(X) and (y is not None or names is not None):
        raise RecordingError(
            "This DataLoader shuffles its rows, so `y` and `names` would not line up with them. "
            "Let it give the labels itself, or make it with shuffle=False."
        )
    labels = None if y is None else checked(required_per_row("y", y))
    row_names = None if names is None else required_per_row("names", names).astype(str)

    with opened(model) as (reader, arguments):
        stream = (batch for batch in batches(X, arguments) if len(batch[0]))
        if (first := next(stream, None)) is None:
            raise RecordingError("X has no rows.")
        network = reader(sample := first[0], layers)
        head = with_classes(network.head, classes)
        if hasattr(X, "shape"):  # Say so before the long part.
            check_lengths(len(replace(sample, axis=network.axis)), labels, row_names)
        found = _read_all(network, chain([first], stream), max_rows)
        kept = {name: found.layers[name] for name in network.names if name in found.layers}
        if not kept:
            raise RecordingError("`layers` names no layer that holds numbers to draw.")
        kept = kept if layers else _without_repeats(kept)
        grid = grid_values(network, sample, kept)

    labels = found.labels if labels is None else labels
    check_lengths(found.total_rows, labels, row_names)

    def sampled(values: Array | None) -> Array | None:
        return None if values is None else values[found.rows]

    pairing, reason = paired(labels, found.outputs, head), ""
    if labels is None and found.has_several_labels:
        reason = "X has several labels for each row. Give the one to color the rows by as `y`."
    elif pairing.predictions is not None:
        reason = doubt(found.layers, sampled(labels), head)
    if reason and classes is None:
        pairing = replace(paired(labels, None, head), note=reason)
    renamed = {name: layer_name(name) for name in kept}
    if INPUT in kept and not sample.is_single:
        renamed[INPUT] = "first input"
    if OUTPUT in kept:
        asked = [name for name in (OUTPUT, LOGITS) if name in (layers or ())]
        renamed[OUTPUT] = asked[0] if asked else output_name(kept[OUTPUT], pairing, head)

    inputs = found.layers.get(INPUT)
    return Recording(
        layers={renamed[name]: values for name, values in kept.items()},
        rows=found.rows,
        total_rows=found.total_rows,
        units={renamed[n]: found.units[n] for n in kept if found.units[n] > kept[n].shape[1]},
        total_right=pairing.n_right,
        r2=pairing.r2,
        labels=sampled(pairing.labels),
        predictions=sampled(pairing.predictions),
        targets=sampled(pairing.targets),
        names=sampled(row_names),
        pictures=None if inputs is None else pictures_of(inputs, network.input_shape),
        grid={renamed[name]: values for name, values in grid.items()},
        notes=(pairing.note,) if pairing.note else (),
    )


def show(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    layers: Sequence[Any] | None = None,
    classes: Sequence[Any] | None = None,
    names: Sequence[str] | None = None,
    max_rows: int | None = None,
    outputs: Sequence[str] | None = None,
    **view: Any,
) -> Run:
    """`record` a model, and draw it with `layers.render`. Other keywords are fields of `view`."""
    recording = record(model, X, y, layers=layers, classes=classes, names=names, max_rows=max_rows)
    spec = {"kind": "layers.render", "layers": {"upload": recording}, "view": view}
    drawn = run(spec if outputs is None else spec | {"outputs": outputs})
    drawn.result["notes"] = [*recording.notes, *drawn.result.get("notes", [])]
    return drawn


@dataclass(frozen=True)
class _Found:
    rows: Array
    layers: dict[str, Array]  # Of those rows.
    units: dict[str, int]
    total_rows: int
    has_several_labels: bool  # For each row, in a loader or a dict.
    labels: Array | None  # Of all rows, as the outputs are.
    outputs: Array | None


def _read_all(
    network: Network, stream: Iterable[tuple[Inputs, Any]], max_rows: int | None
) -> _Found:
    reservoir, wanted = None, {INPUT, *network.names, OUTPUT}
    labels: list[Array | None] = []
    outputs = []
    for inputs, own_labels in stream:
        if own_labels is not None:
            labels.append(one_per_row(own_labels))
        for count, part in replace(inputs, axis=network.axis).parts(network.batch_rows):
            reading = network.read(part)
            layers = {name: each for name, each in reading.layers.items() if name in wanted}
            if reservoir is None:
                widths = {name: values.shape[1] for name, values in layers.items()}
                fitting = MOST_BYTES // (4 * max(sum(widths.values()), 1))
                reservoir = Reservoir(max_rows or min(MOST_ROWS, fitting), widths)
            _check_finite(reading, reservoir.seen)
            reservoir.add(layers, count)
            if reading.outputs is not None:
                outputs.append(condensed(reading.outputs[:count], network.head).copy())
    assert reservoir, "There is at least one row."
    given = [each for each in labels if each is not None]
    return _Found(
        *reservoir.finish(),
        units=reading.units,
        total_rows=reservoir.seen,
        has_several_labels=len(given) < len(labels),
        labels=checked(np.concatenate(given)) if 0 < len(given) == len(labels) else None,
        outputs=np.concatenate(outputs) if outputs else None,
    )


def _check_finite(reading: Reading, first_row: int) -> None:
    for name, values in reading.layers.items():
        if (broken := ~np.isfinite(values).all(axis=1)).any():
            advice = (
                "Leave that row out" if name == INPUT else "Check the weights and the precision"
            )
            raise RecordingError(
                f"The row at index {first_row + broken.argmax():,} has NaN or infinity "
                f"in the layer {name!r}. {advice}."
            )


def _without_repeats(layers: dict[str, Array]) -> dict[str, Array]:
    """Leave out a layer that equals the one before, as global pooling does after pooling here."""
    kept: dict[str, Array] = {}
    for name, values in layers.items():
        before = next(reversed(kept.values()), values[:0])
        same = before.shape == values.shape and np.allclose(before[:64], values[:64], rtol=1e-4)
        if not same or name == OUTPUT:
            kept[name] = values
    return kept
