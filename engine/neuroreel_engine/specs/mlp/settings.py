"""How a network is built and trained."""

from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag, ValidationInfo, field_validator, model_validator

from neuroreel_engine.estimates.mlp import input_count
from neuroreel_engine.specs.base import Value
from neuroreel_engine.specs.mlp.model_file import ActivationName, ExtraInputs

SGD_LEARNING_RATE = 0.05

HiddenActivations = Annotated[
    Annotated[ActivationName, Tag("OneForAll")]
    | Annotated[tuple[ActivationName, ...], Field(fail_fast=True), Tag("OneForEach")],
    Discriminator(lambda value: "OneForEach" if isinstance(value, list | tuple) else "OneForAll"),
]


class Network(Value):
    """The layers of a multilayer perceptron."""

    hidden: Annotated[tuple[Annotated[int, Field(ge=1)], ...], Field(fail_fast=True)] = (16, 16, 16)
    """The width of each hidden layer. With none, the boundary is straight."""
    activation: HiddenActivations = "tanh"
    """The activation of every hidden layer, or a list with one for each."""
    output: Literal["softmax", "sigmoid"] = "softmax"
    """One softmax over the classes, or an independent sigmoid unit for each. Not for targets."""
    init: Literal["scaled", "uniform"] = "scaled"
    """Starting weights: scaled to suit each layer's size and activation, or from U(−1, 1)."""
    extra_inputs: ExtraInputs = ()
    """More inputs, made from the features: each x², each pair's product, or each sin πx."""

    @field_validator("activation")
    @classmethod
    def _one_for_each_layer(
        cls, value: HiddenActivations, info: ValidationInfo
    ) -> HiddenActivations:
        layers = len(info.data.get("hidden", value))
        if isinstance(value, tuple) and len(value) != layers:
            raise ValueError(
                f"there are {layers} hidden layers but {len(value)} activations; "
                "give one name, or one for each layer"
            )
        return value

    def activations(self, regression: bool = False) -> tuple[str, ...]:
        """Return each layer's activation, the output layer's included."""
        output = "linear" if regression else self.output
        if isinstance(self.activation, str):
            return (*[self.activation] * len(self.hidden), output)
        return (*self.activation, output)

    def widths(self, features: int, classes: int) -> list[int]:
        """Return the number of inputs, extra ones included, then of each layer's units."""
        return [input_count(features, self.extra_inputs), *self.hidden, max(classes, 1)]


class Training(Value):
    """Minibatch gradient descent on the cross-entropy or, for targets, the squared error."""

    optimizer: Literal["adam", "sgd", "momentum"] = "adam"
    """How a gradient becomes a change of weights."""
    learning_rate: Annotated[float, Field(gt=0, le=1e30)] = 0.005
    """The size of a step. If left out: 0.005 for `adam`, 0.05 for `sgd` and `momentum`."""
    batch_size: Annotated[int, Field(ge=1, le=65_536)] = 64
    """How many rows each step draws, with replacement."""
    steps: Annotated[int, Field(ge=0)] = 10_000
    """The most steps that one start takes. 0 shows the untrained net."""
    l1: Annotated[float, Field(ge=0, le=1e6)] = 0.0
    """Adds l1 · Σ|w| to the loss, which drives weights to zero."""
    l2: Annotated[float, Field(ge=0, le=1e6)] = 0.0
    """Adds ½ · l2 · Σw² to the loss, which keeps weights small."""
    test_share: Annotated[float, Field(ge=0, le=0.9)] = 0.0
    """The share of the rows, from each class alike, that is kept out of training as a test."""
    early_stop: bool = True
    """Stop once the training rows are separated by a clear margin, once they are fitted closely, or
    before a regression starts to memorize noise."""
    restarts: Annotated[int, Field(ge=0)] = 2
    """Further starts from new weights, until one separates or fits the rows. The best is kept."""

    @model_validator(mode="before")
    @classmethod
    def _rate_suits_the_optimizer(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and fields.get("optimizer") in ("sgd", "momentum"):
            return {"learning_rate": SGD_LEARNING_RATE, **fields}
        return fields
