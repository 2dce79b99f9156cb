"""The numbers behind the pictures, for those who draw their own."""

from io import BytesIO

import numpy as np

from neuroreel_engine.figures.warp.stages import taps
from neuroreel_engine.figures.warp.subject import Subject


def save_stages(subject: Subject) -> bytes:
    model, order = subject.model, subject.rows.argsort()
    names = ["input"]
    for number in range(1, len(model.layers)):
        names += [f"layer_{number}_affine", f"layer_{number}_activation"]
    stages = (values.astype(np.float32) for values in taps(model, subject.points[order]))
    file = BytesIO()
    np.savez(
        file,
        allow_pickle=False,
        rows=subject.rows[order],
        labels=subject.labels[order],
        classes=np.array(model.classes),
        **dict(zip(names, stages, strict=True)),
    )
    return file.getvalue()
