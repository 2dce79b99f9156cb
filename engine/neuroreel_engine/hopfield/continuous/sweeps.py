"""Recall at each value of β, of the noise, or of both, in several trials."""

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby, product

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.hopfield.continuous.memory import ContinuousMemory
from neuroreel_engine.hopfield.continuous.pictures import PictureCues
from neuroreel_engine.hopfield.continuous.recall import recall_pictures
from neuroreel_engine.hopfield.outcomes import SUCCESSES
from neuroreel_engine.hopfield.sweeps import Score, SweepPlan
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
        cues = make_cues(noise, trial)
        for point in at_noise:
            span = np.array([done, done := done + 1]) / (trials * len(settings))
            tuned = replace(memory, beta=settings[point].beta)
            part = progress_between(progress, *span.tolist())
            each = [
                (
                    end.outcome == "exact",
                    end.outcome in SUCCESSES,
                    end.wrong_units,
                    end.overlaps[-1],
                )
                for end in recall_pictures(tuned, cues, plan.dynamics.max_steps, part)
            ]
            scores[:, 0, point, trial:] = np.mean(each, axis=0)[:, None]
    exact, retrieved, wrong, overlap = scores
    wrong /= memory.pictures.n_units
    return {"exact": exact, "retrieved": retrieved, "wrong": wrong, "overlap": overlap}
