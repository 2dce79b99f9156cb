"""The forms that `X` may take, as batches of a model's arguments."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from neuroreel.errors import RecordingError

Array = NDArray[Any]
LABEL_KEYS = ("labels", "label")


@dataclass(frozen=True)
class Inputs:
    """A model's arguments for some rows. The first holds the rows that are followed."""

    args: tuple[Any, ...] = ()
    kwargs: dict[str, Any] = field(default_factory=dict)
    axis: int = 0  # Where the rows are: 1 for a model that takes sequences first.

    @property
    def first(self) -> Any:
        if self.args:
            return self.args[0]
        return next(value for name, value in self.kwargs.items() if not _is_auxiliary(name))

    @property
    def is_single(self) -> bool:
        """Tell whether the model takes nothing else of a row, but for a mask or the like."""
        return len(self.args) + sum(not _is_auxiliary(name) for name in self.kwargs) == 1

    def __len__(self) -> int:
        if is_packed(self.first):
            return int(self.first.batch_sizes[0])
        shape = getattr(self.first, "shape", None)
        return len(self.first) if shape is None else int(shape[self.axis])

    def take(self, rows: NDArray[np.intp]) -> Self:
        """Return some of the rows. An argument without a value for each row is passed whole."""
        count = len(self)
        return replace(
            self,
            args=tuple(_take(value, rows, count, self.axis) for value in self.args),
            kwargs={key: _take(each, rows, count, self.axis) for key, each in self.kwargs.items()},
        )

    def parts(self, sizes: range) -> Iterator[tuple[int, Self]]:
        """Yield the rows in parts of an allowed size, each with its count of rows.

        A part that is too small is filled up with repeats, which are not counted.
        """
        for start in range(0, len(self), sizes[-1]):
            rows = np.arange(start, min(start + sizes[-1], len(self)))
            yield len(rows), self.take(np.resize(rows, max(len(rows), sizes[0])))

    def probe(self) -> Self:
        """Return three rows, to learn a model's shapes from."""
        return self.take(np.minimum(np.arange(3), len(self) - 1))


def batches(X: Any, arguments: range) -> Iterator[tuple[Inputs, Any]]:
    """Yield a loader's batches, or all of `X` as one, each with its labels or None.

    The model takes so many `arguments`.
    """
    if is_instance(X, "torch.utils.data", "Dataset"):
        X = sys.modules["torch.utils.data"].DataLoader(X, batch_size=64)
    if isinstance(X, str) or not (isinstance(X, Iterable) or hasattr(X, "shape")):
        raise RecordingError(f"X must be rows, such as an array or a DataLoader, not {X!r:.60}.")
    if hasattr(X, "__getitem__") or not isinstance(X, Iterable):
        # A tuple holds the model's arguments, unless it holds texts.
        is_several = isinstance(X, tuple) and X and not (is_packed(X) or isinstance(X[0], str))
        yield _batch(X if is_several else (X,), None)
        return
    for item in X:
        parts = tuple(item) if isinstance(item, list | tuple) and not is_packed(item) else (item,)
        # A loader gives the model's arguments, then the labels, then perhaps more.
        count = max(min(len(parts) - 1, arguments[-1]), arguments[0], 1)
        count = 1 if isinstance(parts[0], Mapping) else count
        yield _batch(parts[:count], parts[count] if len(parts) > count else None)


def is_shuffled(X: Any) -> bool:
    if not is_instance(X, "torch.utils.data", "DataLoader"):
        return False
    sampler = getattr(X.batch_sampler, "sampler", X.sampler)
    return "Random" in type(sampler).__name__ or bool(getattr(sampler, "shuffle", False))


def is_instance(value: object, module: str, name: str) -> bool:
    """Check a type without importing its library: whoever has such a value has imported it."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def is_packed(value: object) -> bool:
    return is_instance(value, "torch.nn.utils.rnn", "PackedSequence")


def to_numpy(value: Any) -> Array:
    if is_instance(value, "torch", "Tensor"):
        # NumPy has no bfloat16.
        narrow = value.is_floating_point() and value.element_size() < 4
        value = (value.float() if narrow else value).numpy(force=True)
    return np.asarray(value.toarray() if hasattr(value, "toarray") else value)


def to_numbers(value: Any) -> Array:
    """Return an array of numbers, also from a DataFrame whose columns differ in type."""
    try:
        array = to_numpy(value)
        return array if array.dtype.kind in "biuf" else array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise RecordingError(
            f"X must hold numbers, in rows of one length ({error}). Give what the model itself "
            "takes: for text, the output of its tokenizer, with padding. Put a list of "
            "(row, label) pairs in a DataLoader, and a list of batches in iter()."
        ) from None


def _batch(parts: tuple[Any, ...], labels: Any) -> tuple[Inputs, Any]:
    if not isinstance(parts[0], Mapping):
        return Inputs(tuple(map(_indexable, parts))), labels
    kwargs = {key: _indexable(value) for key, value in parts[0].items() if key not in LABEL_KEYS}
    if all(map(_is_auxiliary, kwargs)):
        raise RecordingError(f"X has no input for the model. Its keys are {list(parts[0])}.")
    own_labels = next((parts[0][key] for key in LABEL_KEYS if key in parts[0]), labels)
    return Inputs(kwargs=kwargs), own_labels


def _indexable(value: Any) -> Any:
    return value.tocsr() if hasattr(value, "tocsr") else value


def _is_auxiliary(name: str) -> bool:
    return any(word in name for word in ("mask", "length", "token_type", "position"))


def _take(value: Any, rows: NDArray[np.intp], count: int, axis: int) -> Any:
    if is_packed(value):
        rnn = sys.modules["torch.nn.utils.rnn"]
        padded, lengths = rnn.pad_packed_sequence(value)
        return rnn.pack_padded_sequence(padded[:, rows], lengths[rows], enforce_sorted=False)
    if isinstance(value, list | tuple):
        return [value[row] for row in rows] if len(value) == count else value
    shape = tuple(getattr(value, "shape", ()))
    if axis and shape[1:2] == (count,):
        return value[:, rows]
    if shape[:1] == (count,):
        return getattr(value, "iloc", value)[rows]
    return value
