"""A `torch.nn.Module`, read by hooks."""

import inspect
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np
import torch
from torch.nn.parameter import is_lazy

from neuroreel.errors import RecordingError
from neuroreel.recording.batches import Array, Inputs, is_packed, to_numbers, to_numpy
from neuroreel.recording.network import INPUT, OUTPUT, Head, Reading, batch_rows, requested
from neuroreel.recording.padding import real_tokens, within
from neuroreel.recording.pooling import Axes, row_axis
from neuroreel.recording.torch_layers import default_layers, layer_names, name_places, title
from neuroreel.recording.torch_trace import (
    Place,
    Seen,
    Trace,
    float_tensors,
    hooked,
    main_tensor,
    shape_of,
    trace,
)


def unwrapped(model: Any) -> Any:
    """Return the model inside `torch.compile` or `DataParallel`."""
    if isinstance(model, torch.nn.DataParallel | torch.nn.parallel.DistributedDataParallel):
        return unwrapped(model.module)
    return unwrapped(model._orig_mod) if hasattr(model, "_orig_mod") else model


@contextmanager
def evaluating(model: Any) -> Iterator[None]:
    """Switch off dropout and gradients. Afterwards, put back each mode and the random state."""
    modes = [(module, module.training) for module in model.modules()]
    # Compiled parts must run as they are written. Without a need, the compiler is slow to import.
    # Any optimizer imports it, also where PyTorch is too old to have `set_stance`.
    has_stance = "torch._dynamo" in sys.modules and torch.__version__ >= "2.6"
    uncompiled = torch.compiler.set_stance if has_stance else nullcontext
    try:
        with suppress(NotImplementedError):  # A model from `torch.export` has only one mode.
            model.eval()
        with (
            torch.no_grad(),
            torch.random.fork_rng(devices=[]),
            uncompiled("force_eager"),
            _state_restored(model),
        ):
            yield
    finally:
        with suppress(NotImplementedError):
            model.train(modes[0][1])
        for module, mode in modes:
            module.training = mode


@contextmanager
def _state_restored(model: Any) -> Iterator[None]:
    """Undo what even evaluation changes: a quantizer's ranges, or an embedding with `max_norm`."""
    names = {name for name, _ in model.named_buffers()} | {
        f"{name}.weight".lstrip(".")
        for name, module in model.named_modules()
        if getattr(module, "max_norm", None)
    }
    before = {
        name: each.to("cpu", copy=True)
        for name, each in model.state_dict().items()
        if name in names and not (is_lazy(each) or each.is_meta or each.layout != torch.strided)
    }
    try:
        yield
    finally:
        for name, each in model.state_dict().items():
            # A cache that has grown must stay so. A needless write would spoil a pending backward.
            old = before.get(name)
            if old is not None and old.shape == each.shape and not old.equal(each.cpu()):
                each.copy_(old)


def positional_parameters(model: Any) -> list[inspect.Parameter]:
    """Return the parameters of `forward` that may take a tensor by position."""
    with suppress(ValueError):  # TorchScript has no signature.
        return [
            each
            for each in inspect.signature(model.forward).parameters.values()
            if each.kind <= each.POSITIONAL_OR_KEYWORD and each.default in (each.empty, None)
        ]
    return []


def argument_counts(model: Any) -> range:
    parameters = positional_parameters(model)
    return range(sum(each.default is each.empty for each in parameters), len(parameters) + 1)


class TorchNetwork:
    def __init__(self, model: Any, sample: Inputs, layers: Sequence[Any] | None) -> None:
        self.model = model
        self.modules = {
            name.replace("._orig_mod", ""): module  # It takes the place of its compiled wrapper.
            for name, module in model.named_modules()
            if name and not isinstance(module, torch.jit.ScriptModule)  # It takes no hooks.
        }
        self.weight = next(
            (each for each in model.parameters() if each.is_floating_point()), torch.zeros(())
        )
        kinds = torch.nn.Embedding | torch.nn.EmbeddingBag
        self.embeddings = [each for each in model.modules() if isinstance(each, kinds)]
        self.parameter_names = [each.name for each in positional_parameters(model)]

        self.axis, traced, fewer = self._find_rows(sample)
        row_axes = {
            place: axis
            for place, seen in traced.places.items()
            if place in fewer.places
            and (axis := row_axis(seen.shape, fewer.places[place].shape)) is not None
        }
        self.places = self._choose(traced, name_places(traced, list(row_axes)), layers)
        first, real = self._first_input(self._tensors(replace(sample, axis=self.axis).probe()))
        padded = real is not None
        flow, seen = traced.flow, traced.places
        self.axes = {
            name: Axes.of(flow, seen[place].value, seen[place].shape, row_axes[place], padded)
            for name, place in self.places.items()
        }
        output = Seen(shape_of(traced.output), traced.output_value)
        self.output_index = traced.output_index
        axis = _output_axis(traced, fewer) or 0
        self.axes.setdefault(OUTPUT, Axes.of(flow, output.value, output.shape, axis, padded))
        self.head = self._head(traced, output.shape, axis)
        self.input_shape: tuple[int, ...] = ()
        if first.dtype.kind == "f" or not self.embeddings:  # Token ids are not a place in space.
            self.axes[INPUT] = Axes.of(flow, 0, first.shape, 0, padded)
            self.input_shape = self.axes[INPUT].pooled
        self.batch_rows = batch_rows(
            max(prod(s.shape) for s in [output, *traced.places.values()]) // 3
        )

    def read(self, inputs: Inputs) -> Reading:
        inputs = self._tensors(inputs)
        first, real = self._first_input(inputs)
        layers = {INPUT: self.axes[INPUT].pool(first, real)} if INPUT in self.axes else {}
        names = {place: name for name, place in self.places.items()}

        def keep(place: Place, held: Any) -> None:
            # It is pooled at once, since the next module may overwrite it in place.
            if name := names.get(place):
                layers[name] = _pooled(main_tensor(held), self.axes[name], real)

        with hooked({place.module: self.modules[place.module] for place in names}, keep):
            output = [*float_tensors(self.model(*inputs.args, **inputs.kwargs))][self.output_index]
        if missing := [name for name in self.places if name not in layers]:
            raise RecordingError(
                f"The layer {missing[0]!r} does not run for every row. "
                "Name layers that always run, in `layers`."
            )
        if OUTPUT not in layers:
            layers[OUTPUT] = _pooled(output, self.axes[OUTPUT], real)
        scores = to_numpy(output).reshape(len(inputs), -1) if self.head.width else None
        return Reading(layers, {name: axes.units for name, axes in self.axes.items()}, scores)

    def _find_rows(self, sample: Inputs) -> tuple[int, Trace, Trace]:
        """Run three rows and then two, to see which axis of each value holds the rows.

        Sequences may come first in `X`. Then the rows are on the axis whose parts do not
        affect each other.
        """
        sequences_first = any(not getattr(m, "batch_first", True) for m in self.model.modules())
        either = sequences_first and len(getattr(sample.first, "shape", ())) > 1
        found, errors = [], []
        for axis in (0, 1) if either else (0,):
            three = replace(sample, axis=axis).probe()
            try:
                traced = trace(self.model, self.modules, self._tensors(three))
                fewer = trace(self.model, self.modules, self._tensors(three.take(np.arange(1, 3))))
            except RecordingError:
                raise
            except Exception as error:
                errors.append(error)
                continue
            if (output_axis := _output_axis(traced, fewer)) is not None:
                found.append((axis, traced, fewer))
                if not either or _agree(traced, fewer, output_axis):
                    return found[-1]
        if found:
            return found[0]
        if errors:
            errors[0].add_note(
                "Neuroreel gave the model three rows of X, from along its first axis. If the model "
                "needs all rows at once, as a graph network does, save its layers with np.savez."
            )
            raise errors[0]
        raise RecordingError(
            "The model's output has no floating-point values for each row of X. "
            "Check that X is a batch of rows, and that `forward` returns scores or features."
        )

    def _choose(
        self, traced: Trace, named: dict[str, Place], layers: Sequence[Any] | None
    ) -> dict[str, Place]:
        if layers is None:
            names = [INPUT, *default_layers(traced, named, self.modules), OUTPUT]
        else:
            names = requested(layer_names(layers, named, self.modules), named)
        self.names = [title(name, self.modules) for name in names]
        places = {title(name, self.modules): named[name] for name in names if name in named}
        flow, output = traced.flow, traced.output_value
        if output is not None and flow.logits(output) != flow.origin(output):
            for place in named.values():
                if traced.places[place].value == flow.logits(output):
                    return places if place in places.values() else places | {OUTPUT: place}
        return places

    def _head(self, traced: Trace, shape: tuple[int, ...], axis: int) -> Head:
        # A Hugging Face model has a head only if it returns logits.
        if hasattr(traced.returned, "to_tuple") and "logits" not in traced.returned:
            return Head()
        head = traced.flow.head(traced.output_value or 0, shape[:axis] + shape[axis + 1 :])
        config = getattr(self.model, "config", None)
        names = getattr(config, "id2label", None) or {}
        classes = [str(names[index]) for index in sorted(names, key=int)]
        is_named = len(classes) == head.width > 1 and classes[0] != "LABEL_0"
        regressor = getattr(config, "problem_type", None) == "regression"
        return replace(
            head,
            has_logits=OUTPUT in self.places or (is_named and not regressor),
            classes=_unique(classes) if is_named else None,
            regressor=regressor,
        )

    def _tensors(self, inputs: Inputs) -> Inputs:
        """Copy the arguments to the model's device and precision. The model may overwrite them."""

        def convert(value: Any) -> Any:
            if not (isinstance(value, torch.Tensor) or is_packed(value)):
                if not isinstance(value, list) and not getattr(value, "shape", ()):
                    return value
                numbers = to_numbers(value)
                if value is inputs.first and not self.embeddings:
                    numbers = numbers.astype(np.float64)
                value = torch.tensor(np.ascontiguousarray(numbers))
            if (value.data if is_packed(value) else value).is_floating_point():
                return value.to(self.weight.device, self.weight.dtype, copy=True)
            # Lengths must stay on the CPU, for packing.
            is_lengths = value is not inputs.first and value.ndim == 1
            return value if is_lengths else value.to(self.weight.device)

        kwargs = {name: convert(value) for name, value in inputs.kwargs.items()}
        return Inputs(tuple(map(convert, inputs.args)), kwargs, inputs.axis)

    def _first_input(self, inputs: Inputs) -> tuple[Array, Array | None]:
        """Return the main input with its rows first, and which of its tokens are real."""
        if is_packed(inputs.first):
            return _padded(inputs.first)
        first = np.moveaxis(to_numpy(inputs.first), inputs.axis, 0)
        arguments = dict(zip(self.parameter_names, inputs.args, strict=False)) | inputs.kwargs
        pad_id = self.embeddings[0].padding_idx if self.embeddings else None
        return first, real_tokens(arguments, first, pad_id)


def _output_axis(traced: Trace, fewer: Trace) -> int | None:
    if traced.output is None:
        return None
    return row_axis(shape_of(traced.output), shape_of(fewer.output))


def _agree(traced: Trace, fewer: Trace, axis: int) -> bool:
    """Tell whether leaving out the first row left the others' outputs as they were."""
    if is_packed(traced.output):
        return True
    three, two = (np.moveaxis(to_numpy(each.output), axis, 0) for each in (traced, fewer))
    return three[1:].shape == two.shape and np.allclose(three[1:], two, rtol=1e-3, atol=1e-4)


def _pooled(tensor: Any, axes: Axes, real: Array | None) -> Array:
    if is_packed(tensor) or tensor.is_nested:
        return replace(axes, row_axis=0).pool(*_padded(tensor))
    return axes.pool(to_numpy(tensor), real)


def _padded(sequences: Any) -> tuple[Array, Array]:
    """Return packed or nested sequences as (n_rows, n_tokens, …), and which tokens are real."""
    if is_packed(sequences):
        padded, lengths = torch.nn.utils.rnn.pad_packed_sequence(sequences, batch_first=True)
    else:
        padded, lengths = sequences.to_padded_tensor(0), [len(each) for each in sequences.unbind()]
    return to_numpy(padded), within(to_numpy(lengths), padded.shape[1])


def _unique(names: list[str]) -> list[str]:
    """Keep two classes of one name apart, such as ImageNet's bird and machine called "crane"."""
    counts = Counter(names)
    return [f"{name} ({index})" if counts[name] > 1 else name for index, name in enumerate(names)]
