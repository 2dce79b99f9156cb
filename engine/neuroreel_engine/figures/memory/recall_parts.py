"""What the pictures of a recall share: the sample of cues, the words and the energy chart."""

from collections.abc import Sequence

import numpy as np

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.chart import Axis, Chart
from neuroreel_engine.drawing.page import Legend, Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.theme import Color
from neuroreel_engine.figures.memory.easel import RULE_NAMES, Easel, number
from neuroreel_engine.figures.memory.tiles import Tiles
from neuroreel_engine.hopfield.recalling import Recalled
from neuroreel_engine.hopfield.states import Floats, Indices, States, spread

OUTCOME_WORDS = {"step_limit": "unsettled", "other_pattern": "another"}


def choose(recalled: Recalled, count: int) -> Indices:
    """Sample evenly from successes and failures, in proportion, but with one of each at least."""
    right, failed = (
        np.flatnonzero(recalled.verdicts.exact),
        np.flatnonzero(~recalled.verdicts.exact),
    )
    failures = round(count * len(failed) / len(recalled.cues))
    if count > 1 and len(right) and len(failed):
        failures = min(max(failures, 1), count - 1)
    picks = right[spread(len(right), count - failures)], failed[spread(len(failed), failures)]
    return np.sort(np.concatenate(picks))


def labels(recalled: Recalled, chosen: Indices, easel: Easel) -> list[str]:
    patterns = recalled.memory.patterns
    return easel.written(recalled.cues.label(cue, patterns) for cue in chosen.tolist())


def answers(recalled: Recalled, chosen: Indices) -> States | None:
    """Return the states that wrong units are marked against, if there is a right answer."""
    return None if recalled.cues.aimless else recalled.targets(chosen)


def unit_legend(recalled: Recalled, tiles: Tiles, cues_marked: bool = True) -> Legend:
    wrong = not recalled.cues.aimless and (cues_marked or recalled.verdicts.wrong_units.any())
    return tiles.legend(bool(wrong), hidden=not recalled.cues.states[0].all())


def verdict(recalled: Recalled, cue: int, page: Page) -> tuple[str, Color]:
    outcome = recalled.verdicts.outcome(cue)
    color = page.theme.ink if outcome == "exact" or recalled.cues.aimless else page.theme.alarm
    return OUTCOME_WORDS.get(outcome, outcome), color


def facts(recalled: Recalled, shown: int, easel: Easel) -> list[str]:
    dynamics, total = recalled.conditions.dynamics, len(recalled.cues)
    success = "reached a stored pattern" if recalled.cues.aimless else "recalled exactly"
    return [
        easel.sampled(shown, total, "cues"),
        f"{recalled.verdicts.exact.sum():,} of {total:,} {success}",
        f"{RULE_NAMES[recalled.memory.rule]} rule",
        f"θ = {number(dynamics.threshold)}" if dynamics.threshold else "",
        f"T = {number(dynamics.temperature)}" if dynamics.temperature else "",
        "one unit at a time" if dynamics.update == "async" else "all units at once",
    ]


def energy_chart(surface: Surface, page: Page, box: Box, curves: Sequence[Floats]) -> Chart:
    last = max(max(map(len, curves)) - 1, 1)
    steps = Axis(-0.04 * last, 1.04 * last, "Step", whole=True)
    return Chart.paint(
        surface, page, box, steps, Axis.around(np.concatenate(curves), "Energy", 0.06)
    )


def paint_curve(
    surface: Surface, page: Page, chart: Chart, steps: Floats, energies: Floats, color: Color
) -> None:
    """Paint a run so far, with a dot at each whole step if they are few, and one at its head."""
    points = chart.place(steps, energies)
    surface.lines(points, color, page.stroke(2))
    if chart.box.width / (chart.x.high - chart.x.low) >= page.stroke(14):
        surface.dots(points[steps % 1 == 0], [color], page.stroke(2.6))
    surface.dots(points[-1:], [color], page.stroke(4.2))
