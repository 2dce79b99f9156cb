"""Recall at each value of β, of the noise, or of both, in several trials."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import groupby, product

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.hopfield.continuous.memory import ContinuousMemory
from neuroreel_engine.hopfield.continuous.pictures import PictureCues
from neuroreel_engine.hopfield.continuous.recall import recall_pictures
from neuroreel_engine.hopfield.outcomes import SUCCESSES
from neuroreel_engine.hopfield.sweeps import Score, SweepPlan
from neuroreel_engine.hopfield.threads import side_by_side
from neuroreel_engine.progress import Progress, no_progress, progress_between

MakeCues = Callable[[float, int], PictureCues]  # takes a noise and a trial


def score_sweep(
    plan: SweepPlan,
    memory: ContinuousMemory,
    make_cues: MakeCues,
    cues_vary: bool,
    progress: Progress = no_progress,
) -> dict[Score, Floats]:
    """Return each score, shape (1, point, trial). Unless `cues_vary`, one trial stands for all."""
    settings, trials = plan.settings(), plan.trials if cues_vary else 1
    scores, done = np.empty((4, 1, len(settings), plan.trials)), 0
    points = sorted(range(len(settings)), key=settings.__getitem__)
    groups = [(at, list(same)) for at, same in groupby(points, lambda at: settings[at].noise)]
    for trial, (noise, at_noise) in product(range(trials), groups):
        span = np.array([done, done := done + len(at_noise)]) / (trials * len(settings))
        found = side_by_side(
            partial(_score, make_cues(noise, trial), plan.dynamics.max_steps),
            [replace(memory, beta=settings[point].beta) for point in at_noise],
            progress_between(progress, *span.tolist()),
        )
        for point, each in zip(at_noise, found, strict=True):
            scores[:, 0, point, trial:] = each[:, None]
    exact, retrieved, wrong, overlap = scores
    wrong /= memory.pictures.n_units
    return {"exact": exact, "retrieved": retrieved, "wrong": wrong, "overlap": overlap}


def _score(
    cues: PictureCues, max_steps: int, memory: ContinuousMemory, progress: Progress
) -> Floats:
    each = [
        (end.outcome == "exact", end.outcome in SUCCESSES, end.wrong_units, end.overlaps[-1])
        for end in recall_pictures(memory, cues, max_steps, progress, curves=False)
    ]
    means: Floats = np.mean(each, axis=0)
    return means
