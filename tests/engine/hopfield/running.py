"""Run Hopfield jobs from plain keywords. No outputs are made unless asked for."""

import io
import json
import tracemalloc
from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence

from neuroreel_engine import kinds
from neuroreel_engine.context import Context, Upload
from neuroreel_engine.limits import Limits
from neuroreel_engine.specs import SPEC

EXAMPLES = Path(__file__).parents[3] / "examples"
SIX_DIGITS = {"name": "mnist", "digits": [0, 1, 2, 3, 4, 5], "first": 15}
WEIGHTED = ["hebb", "centered_hebb", "storkey", "projection"]
RULES = [*WEIGHTED, "dense", "exponential"]


def run(spec, files=None, limits=None, **context):
    uploads = {id: Upload(f"{id}.png", data) for id, data in (files or {}).items()}
    limits = Limits(**limits or {})
    return kinds.run(SPEC.validate_python(spec), Context(uploads, limits=limits, **context))


def job(kind, files=None, limits=None, **fields):
    return run({"kind": f"hopfield.{kind}", "outputs": []} | fields, files, limits)


def train(**fields):
    return job("train", **fields).result


def recall(**fields):
    return job("recall", **fields).result


def sweep(**fields):
    return job("sweep", **fields).result


def last_states(**fields):
    return np.load(
        io.BytesIO(job("recall", outputs=["states.npy"], **fields).artifacts["states.npy"])
    )


def stored(**fields):
    """Return the patterns that a job stores, shape (count, height, width)."""
    return np.load(io.BytesIO(job("train", **fields).artifacts["memory.npz"]))["patterns"]


def peak_bytes(task, **fields):
    task(**fields)  # so that no compiling is counted
    tracemalloc.start()
    task(**fields)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def example(name):
    return json.loads((EXAMPLES / f"{name}.json").read_text(encoding="utf-8"))


def values(rows):
    return {"values": np.asarray(rows).tolist()}


def random_patterns(count, units):
    return {"name": "random", "count": count, "units": units}


def frames(data):
    """Return an animation's or a picture's frames as RGB arrays, each with its duration."""
    with Image.open(io.BytesIO(data)) as image:
        return [
            (np.array(frame.convert("RGB")), frame.info.get("duration"))
            for frame in ImageSequence.Iterator(image)
        ]
