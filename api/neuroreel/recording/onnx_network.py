"""An ONNX graph, run by ONNX Runtime with its inner values as extra outputs."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np
import onnx
import onnxruntime

from neuroreel.errors import RecordingError
from neuroreel.recording.batches import Array, Inputs, to_numbers, to_numpy
from neuroreel.recording.flow import Candidate, Flow
from neuroreel.recording.network import (
    INPUT,
    LOGITS,
    OUTPUT,
    Reading,
    batch_rows,
    requested,
)
from neuroreel.recording.padding import real_tokens
from neuroreel.recording.pooling import Axes, row_axis

# These give shapes, masks or indices, which carry no activations.
NOT_ACTIVATIONS = {"Shape", "Size", "Equal", "Less", "Greater", "ArgMax", "ZipMap"}
# Most of a network's values are not recorded, and some are wider than any that is.
HIDDEN_WIDTH_FACTOR = 4
BLOCK_PATH = re.compile(r"/(.*?\.\d+)/(.*/)?")  # A numbered module, and any module within it.


def load(model: Any) -> Any:
    """Return a copy of the graph, to which outputs can be added."""
    try:
        if isinstance(model, str | os.PathLike):
            loaded = onnx.load(os.fspath(model), format="protobuf")
        else:
            loaded = onnx.load_from_string(
                model if isinstance(model, bytes) else model.SerializeToString()
            )
    except OSError:
        raise
    except Exception:  # The error is protobuf's.
        loaded = None
    if loaded is None or not loaded.graph.node:
        raise RecordingError(
            "This file is not an ONNX model. If it was saved by PyTorch or scikit-learn, "
            "load it with that library and give the model itself."
        )
    return loaded


def graph_inputs(model: Any) -> dict[str, Any]:
    """Return each input's tensor type. Old files list their weights as inputs too."""
    weights = {each.name for each in model.graph.initializer}
    return {
        each.name: each.type.tensor_type for each in model.graph.input if each.name not in weights
    }


class OnnxNetwork:
    axis = 0

    def __init__(self, model: Any, sample: Inputs, layers: Sequence[Any] | None) -> None:
        self.types = graph_inputs(model)
        three = self._feed(sample.probe())
        self.main = next(name for name in three if "mask" not in name)
        sizes = self.types[self.main].shape.dim
        self.fixed_rows = max(sizes[0].dim_value, 0) if sizes else 0
        # A graph with an input for each column of a table starts from all of them.
        self.columns = len(self.types) > 1 and hasattr(sample.first, "columns")
        flow, values = _flow(model.graph, list(self.types) if self.columns else [self.main])

        scores, self.decision = _outputs(model.graph)
        self.scores = scores[flow.final([values.get(name) for name in scores])]
        output = values.get(self.scores, 0)
        candidates = _candidates(model.graph, values)
        titles = {name: each.name for name, each in candidates.items()}
        if layers is None:
            chosen = flow.choose(list(candidates.values()), output)
            wanted = [INPUT, *(each.name for each in chosen), OUTPUT]
        else:
            wanted = [titles.get(each, each) for each in layers]
        self.names = requested(wanted, titles.values())
        self.tensors = {title: name for name, title in titles.items() if title in self.names}
        self.tensors[OUTPUT] = self.scores
        if (logits := flow.logits(output)) != flow.origin(output):
            self.tensors[OUTPUT] = next(name for name, value in values.items() if value == logits)
        self.fetched = list({*self.tensors.values(), self.scores, self.decision or self.scores})
        self.session = _session(model, self.fetched)

        row_axes, shapes = self._find_rows(three)
        for name, tensor in list(self.tensors.items()):
            if row_axes[tensor] is None:
                if layers is not None or name == OUTPUT:
                    raise RecordingError(f"The value {tensor!r} has no axis for the rows of X.")
                del self.tensors[name]
        first = three[self.main]
        padded = real_tokens(three, first, None) is not None
        self.axes = {
            name: Axes.of(flow, values.get(each), shapes[each], row_axes[each] or 0, padded)
            for name, each in self.tensors.items()
        }
        self.head = replace(flow.head(output, shapes[self.scores][1:]), decides=bool(self.decision))

        self.input_shape: tuple[int, ...] = ()
        if not self.columns and (first.dtype.kind == "f" or first.dtype == np.uint8):
            self.axes[INPUT] = Axes.of(flow, 0, first.shape, 0, padded)
            self.input_shape = self.axes[INPUT].pooled
        self.batch_rows = batch_rows(HIDDEN_WIDTH_FACTOR * max(map(prod, shapes.values())) // 3)
        if self.fixed_rows:  # The graph was exported for one size of batch.
            self.batch_rows = range(self.fixed_rows, self.fixed_rows + 1)

    def read(self, inputs: Inputs) -> Reading:
        feed = self._feed(inputs)
        first, found = feed[self.main], self._run(feed)
        real = real_tokens(feed, first, None)
        values = {name: found[each] for name, each in self.tensors.items()} | {INPUT: first}
        layers = {name: axes.pool(values[name], real) for name, axes in self.axes.items()}
        units = {name: axes.units for name, axes in self.axes.items()}
        if self.decision:
            return Reading(layers, units, found[self.decision].reshape(len(first)))
        scores = found[self.scores].reshape(len(first), -1) if self.head.width else None
        return Reading(layers, units, scores)

    def _run(self, feed: dict[str, Array]) -> dict[str, Array]:
        return dict(zip(self.fetched, self.session.run(self.fetched, feed), strict=True))

    def _find_rows(
        self, three: dict[str, Array]
    ) -> tuple[dict[str, int | None], dict[str, tuple[int, ...]]]:
        """Return the axis of the rows in each fetched value, and its shape."""

        def shapes(count: int) -> dict[str, tuple[int, ...]]:
            found = self._run({name: each[np.arange(count) % 3] for name, each in three.items()})
            return {name: each.shape for name, each in found.items()}

        if size := self.fixed_rows:
            fixed = shapes(size)
            return {n: s.index(size) if size in s else None for n, s in fixed.items()}, fixed
        more, fewer = shapes(3), shapes(2)
        return {name: row_axis(more[name], fewer[name]) for name in more}, more

    def _feed(self, inputs: Inputs) -> dict[str, Array]:
        given = dict(zip(self.types, inputs.args, strict=False)) | inputs.kwargs
        if len(self.types) > 1 and hasattr(inputs.first, "columns"):
            given = {name: inputs.first[name] for name in inputs.first.columns}
        if missing := [name for name in self.types if name not in given]:
            raise RecordingError(
                f"The graph's input {missing[0]!r} is missing. "
                f"Give X as a dict with the keys {list(self.types)}."
            )
        return {name: _as_input(name, given[name], each) for name, each in self.types.items()}


def _as_input(name: str, value: Any, tensor_type: Any) -> Array:
    dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor_type.elem_type)
    array = (to_numpy if dtype.kind == "O" else to_numbers)(value).astype(dtype)
    sizes = [each.dim_value for each in tensor_type.shape.dim][1:]
    array = array[:, None] if array.ndim == 1 and sizes == [1] else array
    given = array.shape[1:]
    pairs = zip(sizes, given, strict=False)
    if sizes and (len(sizes) != len(given) or any(0 < size != length for size, length in pairs)):
        wanted = tuple(size if size > 0 else "any" for size in sizes)
        raise RecordingError(
            f"The graph's input {name!r} takes rows of shape {wanted}, not {given}."
        )
    return array


def _flow(graph: Any, inputs: list[str]) -> tuple[Flow, dict[str, int]]:
    """Return the flow from these inputs, and the value in it of each tensor by name."""
    flow, values = Flow(), dict.fromkeys(inputs, 0)
    weights = {each.name: each.dims for each in graph.initializer}
    for node in graph.node:
        sources = [values[name] for name in node.input if name in values]
        if sources and node.op_type not in NOT_ACTIVATIONS:
            name, channels = node.op_type, None
            if "Conv" in name:
                channels = next(
                    (weights[n][0] for n in node.input if len(weights.get(n, ())) > 2), 0
                )
            elif name == "Gather" and len(weights.get(node.input[0], ())) == 2:
                name = "embedding"
            values |= dict.fromkeys(filter(None, node.output), flow.add(name, sources, channels))
    return flow, values


def _candidates(graph: Any, values: dict[str, int]) -> dict[str, Candidate]:
    """Call a tensor by its operation, such as "Relu 2", or by the block that it ends.

    Exporters' own names, such as "/encoder/layer.3/fc/Gemm", do not fit a caption.
    """
    matches = [*filter(None, (BLOCK_PATH.match(node.name) for node in graph.node))]
    blocks = {each[1]: each[1].rpartition("/")[2] for each in matches if each[2]}
    is_clear = len(set(blocks.values())) == len(blocks)
    candidates, counts, ends = {}, Counter[str](), {}
    for node in graph.node:
        path = match[1] if (match := BLOCK_PATH.match(node.name)) else ""
        for name in node.output:
            if name in values and name not in (OUTPUT, LOGITS):
                counts[node.op_type] += 1
                title, ends[path] = f"{node.op_type} {counts[node.op_type]}", name
                candidates[name] = Candidate(title, values[name], nesting=path in blocks)
    for path in blocks.keys() & ends:
        title = blocks[path] if is_clear else path
        candidates[ends[path]] = Candidate(title, values[ends[path]], block=True)
    return candidates


def _outputs(graph: Any) -> tuple[list[str], str | None]:
    """Return the names of what may be scores, and of the classes if the graph gives them."""
    kinds = onnx.TensorProto
    types = {each.name: each.type.tensor_type for each in graph.output}
    floats = (kinds.FLOAT, kinds.DOUBLE, kinds.FLOAT16)
    scores = [name for name, each in types.items() if each.elem_type in floats]
    # Converters from scikit-learn wrap the scores in a dict for each row.
    scores += [node.input[0] for node in graph.node if node.op_type in ("ZipMap", "ArgMax")]
    if not scores:
        raise RecordingError("The graph has no output of floating-point values.")
    decisions = [
        name
        for name, each in types.items()
        if each.elem_type in (kinds.INT64, kinds.INT32, kinds.STRING)
        and all(size.dim_value == 1 for size in each.shape.dim[1:])
    ]
    return [LOGITS] if LOGITS in scores else scores, next(iter(decisions), None)


def _session(model: Any, outputs: list[str]) -> Any:
    present = {each.name for each in model.graph.output}
    model.graph.output.extend(onnx.ValueInfoProto(name=n) for n in outputs if n not in present)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3  # Errors only.
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
