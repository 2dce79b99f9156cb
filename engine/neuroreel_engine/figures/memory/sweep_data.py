"""What the pictures of a sweep share: their words, and the data of the charts and maps."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.drawing.chart import Axis
from neuroreel_engine.drawing.page import Legend
from neuroreel_engine.drawing.theme import Color, Theme
from neuroreel_engine.figures.memory.captions import (
    RULE_NAMES,
    continuous_facts,
    number,
    setting_facts,
    update_fact,
)
from neuroreel_engine.figures.memory.panels.sweep_chart import SweepCurves
from neuroreel_engine.figures.memory.panels.sweep_map import SweepMap
from neuroreel_engine.figures.memory.sweep_theory import expected_overlaps, phases, theory_holds
from neuroreel_engine.hopfield.names import Parameter, Similarity
from neuroreel_engine.hopfield.sweeps import Score, Sweep
from neuroreel_engine.hopfield.theory import HEBB_CAPACITY
from neuroreel_engine.phrases import counted
from neuroreel_engine.specs.hopfield.jobs import HopfieldSweep


class ParameterWords(NamedTuple):
    title: str
    axis: str
    counter: str  # goes before a value
    percent: bool = False


PARAMETERS: dict[Parameter, ParameterWords] = {
    "noise": ParameterWords("Recall as the noise grows", "Share of units flipped", "Noise", True),
    "threshold": ParameterWords("Recall as the threshold rises", "Threshold θ", "θ ="),
    "temperature": ParameterWords("Recall as the temperature rises", "Temperature T", "T ="),
    "load": ParameterWords("Recall as the memory fills", "Load α = patterns ÷ units", "Load"),
    "damage": ParameterWords("Recall as weights are cut", "Share of weights cut", "Damage", True),
    "beta": ParameterWords("Recall as β rises", "Sharpness β", "β ="),
}


@dataclass(frozen=True)
class SweepData:
    sweep: Sweep
    spec: HopfieldSweep
    similarity: Similarity | None = None  # under the continuous rule

    @property
    def is_map(self) -> bool:
        return len(self.sweep.plan.over) == 2

    @property
    def axes(self) -> list[Parameter]:
        """The parameters along x and y. Load goes along x, as in the textbooks."""
        return sorted(self.sweep.plan.over, key=lambda name: name != "load")

    def title(self) -> str:
        if self.axes == ["load", "temperature"]:
            return "The phase diagram"
        if self.is_map:
            return f"Recall by {' and '.join(self.axes).replace('beta', 'β')}"
        return PARAMETERS[self.sweep.plan.parameter].title

    def rule_names(self) -> list[str]:
        rules = self.sweep.rules
        if self.similarity:  # There is one rule, and `class_names` names no curve.
            return [RULE_NAMES["continuous"]]
        names = zip(rules, self.spec.view.names_for(rules), strict=True)
        return [RULE_NAMES[rule] if name == rule else name for rule, name in names]

    def rule_colors(self, theme: Theme) -> list[Color]:
        return [theme.color(index) for index in range(len(self.sweep.rules))]

    def facts(self) -> list[str]:
        plan = self.sweep.plan
        how = [update_fact(plan.dynamics.update)]
        if self.similarity:
            how = continuous_facts(
                self.similarity, None if "beta" in plan.over else plan.fixed.beta
            )
        return [
            *setting_facts(self.spec, self.sweep.patterns, swept=plan.over),
            *how,
            f"mean of {counted(plan.trials, 'trial')}" if plan.trials > 1 else "one trial",
        ]

    def point_name(self, values: list[float]) -> str:
        """Write the values of the parameters in `axes`."""
        return ", ".join(
            f"{words.counter} {f'{number(100 * value)}%' if words.percent else number(value)}"
            for words, value in zip((PARAMETERS[name] for name in self.axes), values, strict=True)
        )

    def _labeled(self, axis: Axis) -> Axis:
        replaces = self.similarity and axis.label == PARAMETERS["noise"].axis
        return replace(axis, label="Share of pixels replaced") if replaces else axis

    def score_name(self, score: Score) -> str:
        if score == "retrieved":
            return "Ended by a pattern" if self.sweep.cues.sources is None else "Cues retrieved"
        if self.similarity and score == "overlap":
            return "Correlation at the end"
        return "Wrong units" if score == "wrong" else "Overlap"

    def best_values(self) -> list[int]:
        """Return the position of each rule's best value. Only a sweep over thresholds has one."""
        sweep = self.sweep
        return [sweep.best(rule) for rule in range(len(sweep.rules)) if sweep.plan.has_best]

    def curves(self, score: Score) -> SweepCurves:
        """Summarize the trials, with the values in rising order."""
        plan, scores = self.sweep.plan, self.sweep.scores
        order = np.argsort(plan.values, kind="stable")
        means, deviations = (
            scores[score].mean(axis=2)[:, order],
            scores[score].std(axis=2)[:, order],
        )
        top = min((means + deviations).max(), 1) or 0.01 if score == "wrong" else 1
        low, exact = min(means.min(), 0) - 0.03 * top, scores["exact"].mean(axis=2)[:, order]
        best = enumerate(self.best_values() if score == "wrong" else [])
        holds = theory_holds(self.spec, self.sweep)
        cold = not plan.fixed.temperature and plan.dynamics.max_steps > 1
        limit = [HEBB_CAPACITY] if holds and cold and plan.parameter == "load" else []
        x = _axis(plan.parameter, np.append(plan.values, limit))
        return SweepCurves(
            x=self._labeled(x),
            y=Axis(low, 1.05 * top, self.score_name(score), percent=score != "overlap"),
            values=plan.values[order],
            means=means,
            deviations=deviations,
            limit=HEBB_CAPACITY if limit else None,
            best=[(plan.values[at], scores["wrong"][rule, at].mean()) for rule, at in best],
            exact=list(exact) if score == "retrieved" and (exact != means).any() else (),
            theory=expected_overlaps(self.sweep) if holds and score == "overlap" else None,
        )

    def maps(self, score: Score, means: Floats | None = None) -> list[SweepMap]:
        """Return a map for each rule, of the score's `means` over the trials."""
        over, (across, up) = self.sweep.plan.over, self.axes
        means = self.sweep.scores[score].mean(axis=2) if means is None else means
        grids = means.reshape(-1, *map(len, over.values()))
        grids = grids if across == self.sweep.plan.parameter else grids.swapaxes(1, 2)
        xs, columns = np.unique(over[across], return_index=True)
        ys, rows = np.unique(over[up], return_index=True)
        x, y = self._labeled(_cells_axis(across, xs)), self._labeled(_cells_axis(up, ys))
        drawn = self.axes == ["load", "temperature"] and theory_holds(self.spec, self.sweep)
        theory = phases(x, y) if drawn and self.sweep.plan.dynamics.max_steps > 1 else None
        return [
            SweepMap(x, y, xs, ys, grid[np.ix_(columns, rows)], theory if rule == "hebb" else None)
            for rule, grid in zip(self.sweep.rules, grids, strict=True)
        ]


def theory_legend(theme: Theme, charts: list[SweepCurves]) -> Legend:
    """Name the marks that are not a rule's own curve."""
    marks: list[tuple[bool, Legend]] = [
        (any(each.exact for each in charts), [("exactly", theme.color(0), "dashed")]),
        (
            any(each.theory is not None for each in charts),
            [("theory" if len(charts[0].means) == 1 else "Hebb in theory", theme.ink, "line")],
        ),
        (any(each.limit for each in charts), [(f"α = {HEBB_CAPACITY}", theme.muted, "dashed")]),
    ]
    return [entry for shown, entries in marks if shown for entry in entries]


def phases_legend(theme: Theme, maps: list[SweepMap]) -> Legend:
    """Name the theory's lines, if they are in view."""
    for shown in maps:
        if shown.phases:
            legend: Legend = [
                ("retrieval ends, in theory", theme.color(0), "line"),
                ("glass melts", theme.muted, "dashed"),
            ]
            return legend[: 1 + bool(shown.phases.glass[0, 1] < shown.y.high)]
    return []


def _axis(parameter: Parameter, spanned: Floats, margin: float = 0.02) -> Axis:
    words = PARAMETERS[parameter]
    if parameter == "beta":
        return Axis.around(spanned, words.axis, margin, log=True)
    if np.ptp(spanned) < 1e-12:  # a single value still needs an axis with some length
        spanned = np.append(spanned, [0, round(2 * spanned[0], 9) or 1])
    return Axis.around(spanned, words.axis, margin, percent=words.percent)


def _cells_axis(parameter: Parameter, values: Floats) -> Axis:
    """Leave room for the outer halves of the first cell and the last."""
    if parameter == "beta":
        return _axis(parameter, values, 0.5 / max(len(values) - 1, 1))
    gaps = np.diff(values) if len(values) > 1 else np.zeros(1)
    return _axis(parameter, np.array([values[0] - gaps[0] / 2, values[-1] + gaps[-1] / 2]), 0)
