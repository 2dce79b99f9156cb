"""Runs a spec of any kind, by handing it to that kind's adapter in `jobs`."""

from collections.abc import Callable
from typing import Any

from neuroreel_engine.context import Context, JobOutput
from neuroreel_engine.drawing.warm_up import warm_up as warm_up_drawing
from neuroreel_engine.jobs.hopfield import recall as hopfield_recall
from neuroreel_engine.jobs.hopfield import sweep as hopfield_sweep
from neuroreel_engine.jobs.hopfield import train as hopfield_train
from neuroreel_engine.jobs.hopfield.warm_up import warm_up as warm_up_hopfield
from neuroreel_engine.jobs.layers import render as layers_render
from neuroreel_engine.jobs.mlp import compare as mlp_compare
from neuroreel_engine.jobs.mlp import predict as mlp_predict
from neuroreel_engine.jobs.mlp import render as mlp_render
from neuroreel_engine.jobs.mlp import train as mlp_train
from neuroreel_engine.specs.base import JobSpec

RUNNERS: dict[str, Callable[[Any, Context], JobOutput]] = {
    "mlp.train": mlp_train.run,
    "mlp.compare": mlp_compare.run,
    "mlp.render": mlp_render.run,
    "mlp.predict": mlp_predict.run,
    "layers.render": layers_render.run,
    "hopfield.train": hopfield_train.run,
    "hopfield.recall": hopfield_recall.run,
    "hopfield.sweep": hopfield_sweep.run,
}


def run(spec: JobSpec, context: Context | None = None) -> JobOutput:
    """Run a job in this process. Input that cannot work raises `InputError`."""
    context = context or Context()
    spec.check_limits(context.limits)
    return RUNNERS[spec.kind](spec, context)


def warm_up() -> None:
    """Compile every kernel and load the fonts, so that no job has to wait for them."""
    mlp_train.warm_up()
    layers_render.warm_up()
    warm_up_hopfield()
    warm_up_drawing()
