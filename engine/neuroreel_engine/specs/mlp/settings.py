"""How a network is built and trained."""

from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag, ValidationInfo, field_validator, model_validator

from neuroreel_engine.specs.base import Value
from neuroreel_engine.specs.mlp.model_file import ActivationName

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
    """One softmax over the classes, or an independent sigmoid unit for each."""
    init: Literal["scaled", "uniform"] = "scaled"
    """Starting weights: scaled to suit each layer's size and activation, or from U(−1, 1)."""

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

    def activations(self) -> tuple[str, ...]:
        """Return each layer's activation, the output layer's included."""
        if isinstance(self.activation, str):
            return (*[self.activation] * len(self.hidden), self.output)
        return (*self.activation, self.output)


class Training(Value):
    """Minibatch gradient descent on the cross-entropy."""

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
    """The share of each class that is kept out of training, to measure `test_accuracy`."""
    early_stop: bool = True
    """Stop once the training rows are separated by a clear margin."""
    restarts: Annotated[int, Field(ge=0)] = 2
    """Further starts from new weights, tried until one separates the rows. The best is kept."""

    @model_validator(mode="before")
    @classmethod
    def _rate_suits_the_optimizer(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and fields.get("optimizer") in ("sgd", "momentum"):
            return {"learning_rate": SGD_LEARNING_RATE, **fields}
        return fields
