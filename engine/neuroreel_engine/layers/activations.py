"""The values that some rows take in each named layer of a network."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, Self

from neuroreel_engine.arrays import Floats, Indices

FEW_FEATURES = 3

# What made the values. "layer" stands for any step of which only the result is known.
LayerStep = Literal["input", "affine", "activation", "layer"]
# Takes inputs (n, n_features) and yields their values (n, width) in each layer, the input first.
Forward = Callable[[Floats], Iterator[Floats]]


@dataclass(frozen=True, eq=False)
class NamedLayer:
    """One place in a network where values are read, such as the sums of "Layer 2"."""

    name: str
    width: int
    depth: int  # 0 for the first. An affine map and its activation function have the same depth.
    step: LayerStep = "layer"
    operation: str = ""  # The step in words, such as "tanh".
    bias: Floats | None = None  # Of an affine map. With it, the shift can be shown on its own.
    key: str = ""  # The name of its array in `stages.npz`, if it has one there.
    units: int = 0  # How many it has in the network, if its values were pooled to this width.


@dataclass(frozen=True, eq=False)
class OutputLayer:
    """The affine map from the last named layer to the logits, and what it predicts."""

    weights: Floats  # (width, n_outputs)
    bias: Floats  # (n_outputs,)
    predictions: Indices | None  # (n_rows,). None in a regression.


@dataclass(frozen=True, eq=False)
class Activations:
    """Values are read for some rows at a time, so a wide network never has to fit in memory."""

    layers: tuple[NamedLayer, ...]
    n_rows: int
    of_rows: Callable[[slice | Indices], Iterator[Floats]]  # Yields an array for each layer.
    forward: Forward | None = None  # Only where the network can be run on new inputs.
    output: OutputLayer | None = None

    @classmethod
    def recorded(
        cls,
        arrays: Mapping[str, Floats],
        forward: Forward | None = None,
        units: Mapping[str, int] | None = None,
    ) -> Self:
        """Take an array (n_rows, width) for each layer, in the order that the layers run."""
        layers = tuple(
            NamedLayer(
                name,
                values.shape[1],
                depth,
                "input" if name == "input" else "layer",
                units=units[name] if units else 0,
            )
            for depth, (name, values) in enumerate(arrays.items())
        )

        def of_rows(rows: slice | Indices) -> Iterator[Floats]:
            return (values[rows] for values in arrays.values())

        return cls(layers, len(arrays[layers[0].name]), of_rows, forward)

    @classmethod
    def computed(
        cls,
        layers: tuple[NamedLayer, ...],
        inputs: Floats,
        forward: Forward,
        output: OutputLayer | None = None,
    ) -> Self:
        """Run the network on rows of `inputs` whenever their values are needed."""
        return cls(layers, len(inputs), lambda rows: forward(inputs[rows]), forward, output)

    @property
    def inputs(self) -> Floats:
        return next(self.of_rows(slice(None)))

    @property
    def has_few_features(self) -> bool:
        """Such an input can be shown whole, and the layers only bend it."""
        first = self.layers[0]
        return first.width <= FEW_FEATURES and (first.step == "input" or bool(self.forward))

    @property
    def widths(self) -> list[int]:
        """The number of units at each depth, and then of outputs if they are known."""
        widths = list({layer.depth: layer.width for layer in self.layers}.values())
        return [*widths, len(self.output.bias)] if self.output else widths
