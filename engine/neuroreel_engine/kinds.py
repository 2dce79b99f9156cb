"""Runs a spec of any kind, by handing it to that kind's adapter in `jobs`."""

from collections.abc import Callable
from typing import Any

from neuroreel_engine.context import Context, JobOutput
from neuroreel_engine.jobs.hopfield import runners as hopfield
from neuroreel_engine.jobs.mlp import predict as mlp_predict
from neuroreel_engine.jobs.mlp import render as mlp_render
from neuroreel_engine.jobs.mlp import train as mlp_train
from neuroreel_engine.specs.base import JobSpec

RUNNERS: dict[str, Callable[[Any, Context], JobOutput]] = {
    "mlp.train": mlp_train.run,
    "mlp.render": mlp_render.run,
    "mlp.predict": mlp_predict.run,
    "hopfield.train": hopfield.train,
    "hopfield.recall": hopfield.recall,
    "hopfield.sweep": hopfield.sweep,
}


def run(spec: JobSpec, context: Context | None = None) -> JobOutput:
    """Run a job in this process. Input that cannot work raises `InputError`."""
    context = context or Context()
    spec.check_limits(context.limits)
    return RUNNERS[spec.kind](spec, context)


def warm_up() -> None:
    """Compile every kernel and load the fonts, so that no job has to wait for them."""
    mlp_train.warm_up()
    hopfield.warm_up()
