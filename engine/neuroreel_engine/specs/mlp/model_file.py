"""The format of `model.json`, and the ways in which a spec can name a model."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, Discriminator, Field, Tag, model_validator

from neuroreel_engine.errors import InputError
from neuroreel_engine.estimates.mlp import input_count
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import quote
from neuroreel_engine.specs.base import Id, Reference, UploadedFile, Value
from neuroreel_engine.specs.mlp.data import (
    Label,
    Matrix,
    Row,
    check_feature_names,
    has_field,
    label_text,
)

ActivationName = Literal[
    "tanh", "relu", "leaky_relu", "sigmoid", "softplus", "gelu", "sine", "linear"
]


def _in_fixed_order(kinds: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(kind for kind in get_args(ExtraInput) if kind in kinds)


Names = Annotated[tuple[str, ...], Field(min_length=1, fail_fast=True)]
ExtraInput = Literal["squares", "products", "sines"]
ExtraInputs = Annotated[
    tuple[ExtraInput, ...], Field(fail_fast=True), AfterValidator(_in_fixed_order)
]


class LayerFile(Value):
    """One layer: activation(x · weights + bias)."""

    weights: Matrix
    """One row for each input, one column for each unit."""
    bias: Row
    """One number for each unit."""
    activation: Literal[ActivationName, "softmax"]
    """The last layer's is `softmax` or `sigmoid`, or `linear` in a regression."""

    @model_validator(mode="after")
    def _one_bias_for_each_unit(self) -> Self:
        if len(self.bias) != len(self.weights[0]):
            raise ValueError(
                f"the weights are {len(self.weights)} × {len(self.weights[0])} but there are "
                f"{len(self.bias)} biases. Weights are inputs × outputs: transpose PyTorch's"
            )
        return self


class TargetFile(Value):
    """What a regression predicts: mean + scale · (its one output)."""

    name: str | None = None
    """The column that it was trained on."""
    mean: Annotated[float, Field(ge=-1e300, le=1e300)] = 0.0
    """What is added to the scaled output."""
    scale: Annotated[float, Field(gt=0)] = 1.0
    """What the output is multiplied by."""


class ModelFile(Value):
    """A trained network, as `model.json` holds it."""

    version: Literal[1, 2] = 1
    """The version of this format. It is 2 only with `target`, `categories` or `extra_inputs`."""
    classes: Annotated[tuple[Label, ...], Field(fail_fast=True)] = ()
    """The class of each output unit. A single sigmoid unit gives the chance of the second."""
    target: TargetFile | None = None
    """In place of `classes`, for a regression."""
    features: Names | None = None
    """The name of each feature. A table's columns are matched to these."""
    categories: dict[str, Names] = Field(default_factory=dict)
    """The values of each feature of words. It takes an input of 0 or 1 for each, in this order."""
    input_mean: Row | None = None
    """The net sees (x − input_mean) / input_scale. All 0 if left out."""
    input_scale: Row | None = None
    """What each input is divided by. All 1 if left out."""
    extra_inputs: ExtraInputs = ()
    """Inputs that follow the scaled ones: all x², then xᵢxⱼ for i < j, then all sin πx."""
    layers: Annotated[tuple[LayerFile, ...], Field(min_length=1, fail_fast=True)]
    """The hidden layers in order, then the output layer."""

    @model_validator(mode="after")
    def _inputs_agree(self) -> Self:
        count = self.n_features()
        if input_count(count, self.extra_inputs) != self.widths()[0]:
            raise ValueError(
                f"the first layer has {self.widths()[0]} rows of weights, which no number of "
                'features gives with these "extra_inputs"'
            )
        named = set(self.features or ())
        for name, words in self.categories.items():
            if name not in named or len(set(words)) != len(words):
                raise ValueError(
                    f'"categories" has {quote(name)}, which must be one of "features" and must '
                    "list each value once"
                )
        more_inputs = sum(len(words) - 1 for words in self.categories.values())
        check_feature_names(self.features, count - more_inputs)
        for name, row in ("input_mean", self.input_mean), ("input_scale", self.input_scale):
            if row is not None and len(row) != count:
                raise ValueError(f'"{name}" has {len(row)} numbers but the net has {count} inputs')
        if 0 in (self.input_scale or ()):
            raise ValueError('"input_scale" holds a 0; use 1 for a feature that never varies')
        return self

    @model_validator(mode="after")
    def _layers_connect(self) -> Self:
        for index, (layer, following) in enumerate(pairwise(self.layers)):
            if layer.activation == "softmax":
                raise ValueError(f"layers[{index}] is hidden; only the last layer can be softmax")
            if len(following.weights) != len(layer.bias):
                raise ValueError(
                    f"layers[{index}] has {len(layer.bias)} units, so layers[{index + 1}] needs as "
                    f"many rows of weights, not {len(following.weights)}"
                )
        return self

    @model_validator(mode="after")
    def _outputs_match_classes(self) -> Self:
        activation, units, count = self.layers[-1].activation, self.widths()[-1], len(self.classes)
        if self.target:
            if (activation, units, count) != ("linear", 1, 0):
                raise ValueError(
                    'a model with a "target" has no "classes", and ends in one linear unit'
                )
            return self
        if count < 2:
            raise ValueError('give at least two "classes", or a "target" for a regression')
        if activation not in ("softmax", "sigmoid"):
            raise ValueError(
                f'the last layer is the output layer, so it cannot be "{activation}". If it gives '
                'logits, say "softmax", or "sigmoid" for a single unit'
            )
        if units != count and (activation, units, count) != ("sigmoid", 1, 2):
            raise ValueError(
                f"the last layer has {units} {activation} units for {count} classes; give one "
                "unit for each class, or a single sigmoid unit for two"
            )
        if len(set(map(label_text, self.classes))) != count:
            raise ValueError('"classes" names a class twice')
        return self

    def n_features(self) -> int:
        """Return the number of inputs without the extra ones."""
        inputs = self.widths()[0]
        return bisect_left(range(inputs), inputs, key=lambda n: input_count(n, self.extra_inputs))

    def widths(self) -> list[int]:
        """Return the number of inputs, extra ones included, then of each layer's units."""
        return [len(self.layers[0].weights), *(len(layer.bias) for layer in self.layers)]

    def check_limits(self, limits: Limits) -> None:
        features, *hidden, _ = self.widths()
        limits.enforce("max_features", features, "/model")
        limits.enforce("max_classes", len(self.classes), "/model")
        check_hidden_layers(hidden, limits, "/model")

    def check_names(self, limits: Limits) -> None:
        names = [*map(label_text, self.classes), *(self.features or ())]
        target = self.target and self.target.name
        check_names(chain(names, [target or ""], *self.categories.values()), limits, "/model")


def check_names(names: Iterable[str], limits: Limits, pointer: str) -> None:
    """Refuse a long name. Results and tables repeat it for each row."""
    longest = max(names, key=len)
    try:
        limits.enforce("max_name_length", len(longest), pointer)
    except InputError as error:
        raise InputError(f"The name {quote(longest)} is too long. {error}", pointer) from None


def check_hidden_layers(widths: Sequence[int], limits: Limits, pointer: str) -> None:
    limits.enforce("max_hidden_layers", len(widths), pointer)
    limits.enforce("max_layer_width", max(widths, default=0), pointer)


def _model_form(value: object) -> str:
    if isinstance(value, str):
        return "JobId"
    return "UploadedFile" if has_field(value, "upload") else "ModelFile"


ModelSource = Annotated[
    Annotated[Id, Tag("JobId")]
    | Annotated[UploadedFile, Tag("UploadedFile")]
    | Annotated[ModelFile, Tag("ModelFile")],
    Discriminator(_model_form),
]


def model_references(source: ModelSource, with_data: bool = False) -> list[Reference]:
    if isinstance(source, str):
        return [Reference(source, "/model", "mlp.train", with_uploads=with_data)]
    return [Reference(source.upload, "/model/upload")] if isinstance(source, UploadedFile) else []
