"""One traced run of a PyTorch model, to learn which values it has and how they are connected."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, is_dataclass
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils.weak import WeakIdKeyDictionary

from neuroreel.recording.batches import Inputs, is_packed
from neuroreel.recording.flow import Flow

# These take only a shape or a type from their tensor.
UNRELATED = ("new_", "zeros_like", "ones_like", "empty_like", "full_like", "rand")


@dataclass(frozen=True)
class Place:
    """Where a hook finds a value: what one call of a module takes, or what it gives."""

    module: str
    call: int
    taken: bool = False


@dataclass(frozen=True)
class Seen:
    shape: tuple[int, ...]
    value: int | None  # In the flow. None if it does not come from the input.


@dataclass(frozen=True)
class Trace:
    flow: Flow
    places: dict[Place, Seen]  # In running order.
    returned: Any
    output_index: int  # Which of the returned `float_tensors` is the output.
    output: Any  # That tensor. None if there is none.
    output_value: int | None


def trace(model: Any, modules: Mapping[str, Any], inputs: Inputs) -> Trace:
    tracer, places = _Tracer(inputs.first), {}

    def note(place: Place, held: Any) -> None:
        if (tensor := main_tensor(held)) is not None:
            places[place] = Seen(shape_of(tensor), tracer.value_of(tensor))

    with hooked(modules, note), tracer:
        returned = model(*inputs.args, **inputs.kwargs)
    outputs = [*float_tensors(returned)] or [None]
    values = [tracer.value_of(output) for output in outputs]
    index = tracer.flow.final(values)
    return Trace(tracer.flow, places, returned, index, outputs[index], values[index])


@contextmanager
def hooked(modules: Mapping[str, Any], visit: Callable[[Place, Any], None]) -> Iterator[None]:
    """Call `visit` with what each module takes and gives, during one run of the model."""
    started, ended = Counter[str](), Counter[str]()

    def hook(name: str, counts: Counter[str], taken: bool) -> Callable[..., None]:
        def call(module: Any, *held: Any) -> None:
            visit(Place(name, counts[name], taken), held if taken else held[-1])
            counts[name] += 1

        return call

    with ExitStack() as handles:
        for name, module in modules.items():
            before, after = hook(name, started, True), hook(name, ended, False)
            handles.enter_context(module.register_forward_pre_hook(before, with_kwargs=True))
            handles.enter_context(module.register_forward_hook(after))
        yield


def main_tensor(held: Any) -> Any:
    return next(float_tensors(held), None)


def float_tensors(held: Any) -> Iterator[Any]:
    """Yield the tensors of floats in whatever a module returned, any "logits" first."""
    if is_dataclass(held) and not isinstance(held, Mapping):
        held = vars(held)
    elif hasattr(held, "_asdict") and not is_packed(held):
        held = held._asdict()
    if isinstance(held, Mapping):
        held = [held.get("logits"), *held.values()]
    if is_packed(held):
        yield held
    elif isinstance(held, list | tuple):
        for each in held:
            yield from float_tensors(each)
    # A single number is a loss.
    elif isinstance(held, torch.Tensor) and held.is_floating_point() and held.ndim:
        yield held


def shape_of(tensor: Any) -> tuple[int, ...]:
    if is_packed(tensor):
        return (int(tensor.batch_sizes[0]), len(tensor.batch_sizes), *tensor.data.shape[1:])
    return tuple(tensor.shape)


class _Tracer(TorchFunctionMode):  # type: ignore[misc]
    """Sees every function that is called on a tensor, so also a `torch.relu` in `forward`."""

    def __init__(self, first: Any) -> None:
        super().__init__()
        self.flow, self.values = Flow(), WeakIdKeyDictionary()
        self._mark(_tensors(first), 0)

    def value_of(self, tensor: Any) -> int | None:
        if tensor is None:
            return None
        value: int | None = self.values.get(tensor.data if is_packed(tensor) else tensor)
        return value

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        name = getattr(func, "__name__", "")
        taken = _tensors([args, list((kwargs or {}).values())])
        sources = [self.values[tensor] for tensor in taken if tensor in self.values]
        made = _tensors(args[0] if name == "__setitem__" else result)
        # Booleans are masks, which carry no activations.
        made = [tensor for tensor in made if tensor.dtype != torch.bool]
        if sources and made and not name.startswith(UNRELATED):
            channels = made[0].shape[1] if name.startswith("conv") else None
            self._mark(made, self.flow.add(name, sources, channels))
        return result

    def _mark(self, tensors: list[Any], value: int) -> None:
        for tensor in tensors:
            self.values[tensor] = value


def _tensors(held: Any) -> list[Any]:
    """Return the tensors within lists and tuples."""
    if isinstance(held, torch.Tensor) or is_packed(held):
        return [held.data if is_packed(held) else held]
    parts = held if isinstance(held, list | tuple) else ()
    return [tensor for part in parts for tensor in _tensors(part)]
