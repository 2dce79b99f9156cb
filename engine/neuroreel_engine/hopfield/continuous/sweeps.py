"""Recall at each value of β, of the noise, or of both, in several trials."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import groupby, product

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.hopfield.continuous.memory import ContinuousMemory
from neuroreel_engine.hopfield.continuous.pictures import PictureCues
from neuroreel_engine.hopfield.continuous.recall import ending_of
from neuroreel_engine.hopfield.outcomes import SUCCESSES
from neuroreel_engine.hopfield.sweeps import Score, SweepPlan
from neuroreel_engine.hopfield.threads import side_by_side
from neuroreel_engine.progress import Progress, no_progress, progress_between

MakeCues = Callable[[float, int], PictureCues]  # takes a noise and a trial
PARTS = 4  # of the cues, for the threads to share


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
        cues = make_cues(noise, trial)
        memories = [replace(memory, beta=settings[point].beta) for point in at_noise]
        size = math.ceil(len(cues) / PARTS)
        totals = side_by_side(
            partial(_total_scores, memories, cues, plan.dynamics.max_steps),
            [slice(start, start + size) for start in range(0, len(cues), size)],
            progress_between(progress, *span.tolist()),
        )
        scores[:, 0, at_noise, trial:] = np.sum(totals, axis=0).T[..., None] / len(cues)
    exact, retrieved, wrong, overlap = scores
    wrong /= memory.pictures.n_units
    return {"exact": exact, "retrieved": retrieved, "wrong": wrong, "overlap": overlap}


def _total_scores(
    memories: list[ContinuousMemory],
    cues: PictureCues,
    max_steps: int,
    rows: slice,
    progress: Progress,
) -> Floats:
    """The memories differ only in β, which rises. So each cue is matched once for all of them."""
    totals, chosen = np.zeros((len(memories), 4)), cues.compared[rows]
    for index, match in enumerate(memories[0].measure.match_cues(chosen, memories[0].beta)):
        for total, memory in zip(totals, memories, strict=True):
            trajectory = memory.follow(match, max_steps, partial(progress, index / len(chosen)))
            end = ending_of(memory.pictures, cues.source(rows.start + index), trajectory)
            total += end.outcome == "exact", end.outcome in SUCCESSES, end.wrong_units, end.overlap
    return totals
