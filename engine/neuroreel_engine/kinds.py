"""Runs a spec of any kind, by handing it to that kind's adapter in `jobs`.

An adapter is imported on first use, so a short program loads only the kinds that it runs.
"""

from importlib import import_module
from types import ModuleType

from neuroreel_engine.context import Context, JobOutput
from neuroreel_engine.specs import RESULTS
from neuroreel_engine.specs.base import JobSpec


def run(spec: JobSpec, context: Context | None = None) -> JobOutput:
    """Run a job in this process. Input that cannot work raises `InputError`."""
    context = context or Context()
    spec.check_limits(context.limits)
    output: JobOutput = _adapter(spec.kind).run(spec, context)
    return output


def warm_up() -> None:
    """Import every kind, compile every kernel and load the fonts, so that no job has to wait."""
    from neuroreel_engine.drawing.warm_up import warm_up as warm_up_drawing
    from neuroreel_engine.jobs.hopfield.warm_up import warm_up as warm_up_hopfield

    adapters = {kind: _adapter(kind) for kind in RESULTS}
    adapters["mlp.train"].warm_up()
    adapters["layers.render"].warm_up()
    warm_up_hopfield()
    warm_up_drawing()


def _adapter(kind: str) -> ModuleType:
    """The adapter of `mlp.train` is `jobs/mlp/train.py`, and so on."""
    return import_module(f"neuroreel_engine.jobs.{kind}")
