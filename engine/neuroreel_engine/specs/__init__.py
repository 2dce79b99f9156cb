"""Every kind of job spec and result. Importing them loads neither Numba nor matplotlib."""

from typing import Annotated

from pydantic import Field, TypeAdapter

from neuroreel_engine.specs import layers
from neuroreel_engine.specs.base import JobSpec, Value
from neuroreel_engine.specs.hopfield import jobs as hopfield
from neuroreel_engine.specs.mlp import jobs as mlp
from neuroreel_engine.specs.mlp import results as mlp_results
from neuroreel_engine.specs.mlp.compare import MlpCompare, MlpCompareResult

Spec = Annotated[
    mlp.MlpTrain
    | MlpCompare
    | mlp.MlpRender
    | mlp.MlpPredict
    | layers.LayersRender
    | hopfield.HopfieldTrain
    | hopfield.HopfieldRecall
    | hopfield.HopfieldSweep,
    Field(discriminator="kind"),
]
SPEC: TypeAdapter[JobSpec] = TypeAdapter(Spec)

RESULTS: dict[str, type[Value]] = {
    "mlp.train": mlp_results.MlpTrainResult,
    "mlp.compare": MlpCompareResult,
    "mlp.render": mlp_results.MlpRenderResult,
    "mlp.predict": mlp_results.MlpPredictResult,
    "layers.render": layers.LayersRenderResult,
    "hopfield.train": hopfield.HopfieldTrainResult,
    "hopfield.recall": hopfield.HopfieldRecallResult,
    "hopfield.sweep": hopfield.HopfieldSweepResult,
}

# The artifact that a training job always keeps, and that later jobs read.
MODEL_FILES = {"mlp.train": "model.json", "hopfield.train": "memory.npz"}
