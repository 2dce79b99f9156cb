"""Specs that the client and `neuroreel.run` both take."""

from io import BytesIO
from pathlib import Path

import numpy as np

SAMPLES = Path(__file__).parents[1] / "engine/inputs/samples"
TABLE = SAMPLES / "tables/clean.csv"
PICTURES = [SAMPLES / "pictures/clean.png", SAMPLES / "pictures/phone-rotated.jpg"]
POINTS = np.random.default_rng(0).normal(size=(40, 2))

SMALL = {"width": 320, "height": 240}
TRAIN = {
    "kind": "mlp.train",
    "dataset": {"upload": TABLE},
    "training": {"steps": 200},
    "view": SMALL | {"frames_per_move": 2},
    "outputs": [],
}
STORE = {
    "kind": "hopfield.train",
    "patterns": {"uploads": [*PICTURES, (SAMPLES / "pictures/faint-pencil.png").read_bytes()]},
    "view": SMALL,
    "outputs": [],
}


def layers_file():
    file = BytesIO()
    np.savez(file, labels=POINTS[:, 0] > 0, input=POINTS, hidden=np.tanh(POINTS @ POINTS[:6].T))
    return file.getvalue()


def from_table(table, **reading):
    return TRAIN | {"dataset": {"upload": table, **reading}}
