"""Runs the warp studio's jobs from plain fields, with no pictures unless they are asked for."""

import json

from neuroreel_engine import kinds
from neuroreel_engine.context import Context, EarlierJob, Upload
from neuroreel_engine.specs import SPEC

SMALL_VIEW = {"width": 240, "height": 180, "frames_per_move": 2}
# One sigmoid unit that says "right" where x > 0.
LEFT_OR_RIGHT = {
    "classes": ["left", "right"],
    "layers": [{"weights": [[2], [0]], "bias": [0], "activation": "sigmoid"}],
}


def spec(kind, **fields):
    return SPEC.validate_python({"kind": f"mlp.{kind}", "outputs": [], **fields})


def run(kind, context=None, **fields):
    return kinds.run(spec(kind, **fields), context)


def model_of(output):
    return json.loads(output.artifacts["model.json"])


def with_file(text):
    return Context(uploads={"file": Upload("file.csv", text.encode())})


def earlier_job(context=None, **fields):
    """Train, and return the output with a context in which that job has the id "job"."""
    output = run("train", context, **fields)
    job = EarlierJob(spec("train", **fields), output.artifacts["model.json"])
    return output, Context(uploads=context.uploads if context else {}, jobs={"job": job})
