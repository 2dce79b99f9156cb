"""What the pictures of a sweep share: the words for each parameter, and the data of the charts."""

from typing import Literal, NamedTuple

import numpy as np

from neuroreel_engine.drawing.chart import Axis
from neuroreel_engine.drawing.theme import Color, Theme
from neuroreel_engine.figures.memory.panels.sweep_chart import SweepCurves
from neuroreel_engine.hopfield.names import Parameter
from neuroreel_engine.hopfield.sweeps import Sweep
from neuroreel_engine.hopfield.theory import HEBB_CAPACITY

Score = Literal["exact", "wrong"]


class ParameterWords(NamedTuple):
    title: str
    axis: str
    counter: str  # goes before a value
    percent: bool = False


PARAMETERS: dict[Parameter, ParameterWords] = {
    "noise": ParameterWords("Recall as the noise grows", "Share of units flipped", "Noise", True),
    "threshold": ParameterWords("Recall as the threshold rises", "Threshold θ", "θ ="),
    "temperature": ParameterWords("Recall as the temperature rises", "Temperature T", "T ="),
    "load": ParameterWords("Recall as the memory fills", "Patterns ÷ units", "Load"),
    "damage": ParameterWords("Recall as weights are cut", "Share of weights cut", "Damage", True),
}


def sweep_curves(sweep: Sweep, score: Score) -> SweepCurves:
    """Summarize the trials, with the values in rising order."""
    values, order = sweep.plan.values, np.argsort(sweep.plan.values, kind="stable")
    shares = sweep.scores[score][:, order]
    means, deviations = shares.mean(axis=2), shares.std(axis=2)
    if score == "exact":
        top, label = 1.0, "Cues recalled exactly"
    else:
        top, label = min((means + deviations).max(), 1) or 0.01, "Wrong units"
    best = enumerate(best_values(sweep) if score == "wrong" else [])
    return SweepCurves(
        x=_parameter_axis(sweep),
        y=Axis(-0.03 * top, 1.05 * top, label, percent=True),
        values=values[order],
        means=means,
        deviations=deviations,
        limit=HEBB_CAPACITY if _shows_capacity(sweep) else None,
        best=[(values[index], sweep.scores["wrong"][rule, index].mean()) for rule, index in best],
    )


def best_values(sweep: Sweep) -> list[int]:
    """Return the position of each rule's best value. Only a sweep over thresholds has one."""
    rules = range(len(sweep.rules)) if sweep.plan.parameter == "threshold" else ()
    return [sweep.best(rule) for rule in rules]


def capacity_fact(sweep: Sweep) -> str:
    return f"dashed: Hebb's limit, {HEBB_CAPACITY}" if _shows_capacity(sweep) else ""


def rule_colors(sweep: Sweep, theme: Theme) -> list[Color]:
    return [theme.color(index) for index in range(len(sweep.rules))]


def _parameter_axis(sweep: Sweep) -> Axis:
    words = PARAMETERS[sweep.plan.parameter]
    spanned = np.append(sweep.plan.values, [HEBB_CAPACITY] if _shows_capacity(sweep) else [])
    if np.ptp(spanned) < 1e-12:  # a single value still needs an axis with some length
        spanned = np.append(spanned, [0, round(2 * spanned[0], 9) or 1])
    return Axis.around(spanned, words.axis, 0.02, percent=words.percent)


def _shows_capacity(sweep: Sweep) -> bool:
    hebbian = {"hebb", "centered_hebb"} & set(sweep.rules)
    return sweep.plan.parameter == "load" and bool(hebbian)
