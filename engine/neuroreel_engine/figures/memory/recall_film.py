"""`recall.gif`: units settle on the left while their energies fall on the right."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import ceil

import numpy as np

from neuroreel_engine.drawing.formats.animation import Frame
from neuroreel_engine.drawing.theme import Color
from neuroreel_engine.figures.memory import recall_parts as parts
from neuroreel_engine.figures.memory.boards import Slot, gallery, how_many
from neuroreel_engine.figures.memory.easel import Easel
from neuroreel_engine.figures.memory.tiles import (
    HIDDEN,
    LAYERS,
    WRONGLY_OFF,
    Marks,
    Tiles,
    marks,
)
from neuroreel_engine.hopfield.kernels import visiting_orders
from neuroreel_engine.hopfield.recalling import Recalled
from neuroreel_engine.hopfield.states import Floats, Indices, States

MOVING_FRAMES = 150  # about as many as a film has, however long the runs
FRAMES_A_STEP = {"sync": 16, "async": 50}
OPENING_BEATS, STEP_BEATS, CLOSING_BEATS = 25, 8, 55
# Energies within a step are worked out if each takes no more than this many products.
CHEAP_ENERGY = 2**24


@dataclass(frozen=True)
class Moment:
    time: float  # in steps
    now: Marks  # (shown, n_units)
    energies: Floats
    beats: int = 1
    before: Marks | None = None
    fade: int = 0

    def looks_like(self, other: "Moment") -> bool:
        """A fade has few shades, so several frames in a row show the same tiles."""
        return self.now is other.now and self.before is other.before and self.fade == other.fade


def film(recalled: Recalled, easel: Easel) -> bytes:
    page, theme = easel.page, easel.page.theme
    tiles = Tiles(recalled.memory.patterns.shape, theme)
    inks = [theme.color(index) for index in range(min(len(recalled.cues), 20))]
    base = page.canvas([*inks, theme.alarm], tiles.colors, shades=5)
    line, body = easel.heading(base, "A memory settles", parts.unit_legend(recalled, tiles))
    # A few tiles, or oblong ones, do better in a row above the chart.
    in_a_row = 2.5 <= len(recalled.cues) * tiles.aspect <= 4 or body.width < body.height
    left, right = (
        body.rows(1, 1, gap=page.gap / 2) if in_a_row else body.columns(3, 2, gap=page.gap * 1.5)
    )

    def slots_for(count: int) -> list[Slot]:
        return gallery(page, left, tiles, count, above=1, below=1, gap=page.gap * 0.7)

    count = how_many(len(recalled.cues), 20, 12, lambda n: slots_for(n)[0].is_at_least(54))
    chosen, slots = parts.choose(recalled, count), slots_for(count)
    steps = recalled.runs.steps[chosen]
    last = int(steps.max())
    chart = parts.energy_chart(base, page, right, [recalled.runs.energy(cue) for cue in chosen])
    room = easel.beside_counter(line, [f"Step {'0' * len(str(last))}", "Cue"])
    easel.facts(base, room, parts.facts(recalled, count, easel))
    for slot, label, ink in zip(slots, parts.labels(recalled, chosen, easel), inks, strict=False):
        slot.caption(base, -1, label, ink, bold=True)

    def captions(moment: Moment) -> Iterator[tuple[str, Color, bool]]:
        # Units count as wrong for as long as any of their red shows.
        counted = moment.before if moment.before is not None and moment.fade else moment.now
        for cue, slot, shown, end in zip(chosen, slots, counted, steps, strict=True):
            if moment.time >= end:
                yield *parts.verdict(recalled, cue, page), True
            else:
                yield "" if recalled.cues.aimless else _shortfall(slot, shown), theme.muted, False

    def frames() -> Iterator[Frame]:
        times, energies, painted = [], [], None
        for moment in _moments(recalled, chosen, easel):
            times.append(moment.time)
            energies.append(moment.energies)
            if not (painted and moment.looks_like(painted)):
                painted, words = moment, list(captions(moment))
                for index, slot in enumerate(slots):
                    before = None if moment.before is None else moment.before[index]
                    tiles.paint(base, slot.box, moment.now[index], before, moment.fade)
            canvas, past, curves = base.copy(), np.array(times), np.array(energies).T
            for slot, caption in zip(slots, words, strict=True):
                slot.caption(canvas, 0, *caption)
            easel.counter(canvas, line, f"Step {ceil(moment.time)}" if moment.time else "Cue")
            for curve, ink, end in zip(curves, inks, steps, strict=False):
                run = past <= _next_time(past, end)
                parts.paint_curve(canvas, page, chart, past[run].clip(max=end), curve[run], ink)
            yield Frame(canvas.pixels, CLOSING_BEATS if moment.time == last else moment.beats)

    return page.animation(easel.format, base.palette, frames())


def _shortfall(slot: Slot, shown: Marks) -> str:
    """Count the hidden units, or the wrong ones once those are more."""
    hidden, wrong = np.count_nonzero(shown == HIDDEN), np.count_nonzero(shown >= WRONGLY_OFF)
    count, word = (hidden, "hidden") if hidden > wrong else (wrong, "wrong")
    share = f"{count / len(shown):.0%}" if 100 * count >= len(shown) else f"{count:,}"
    # The longest case picks the wording, so that every tile and frame has the same.
    wordings = {f"{len(shown):,} {word}": f"{count:,} {word}", f"00% {word}": f"{share} {word}"}
    return wordings.get(slot.fitting(*wordings, ""), "")


def _next_time(times: Floats, step: int) -> float:
    """Return the first time at or after the step, or else the latest. Long films skip steps."""
    return float(times[min(int(np.searchsorted(times, step)), len(times) - 1)])


def _moments(recalled: Recalled, chosen: Indices, easel: Easel) -> Iterator[Moment]:
    runs, answers = recalled.runs, parts.answers(recalled, chosen)
    steps = runs.steps[chosen]
    last = int(steps.max())
    frames = min(
        max(MOVING_FRAMES // max(last, 1), 1), FRAMES_A_STEP[recalled.conditions.dynamics.update]
    )
    stride = ceil(max(last, 1) / MOVING_FRAMES)
    easel.check_frames(1 + frames * ceil(last / stride))

    def energies(step: int) -> Floats:
        return runs.energies[np.minimum(step, steps), chosen]

    yield Moment(0, marks(recalled.cues.states[chosen], answers), energies(0), OPENING_BEATS)
    for step, (before, after) in enumerate(pairwise(recalled.replay(chosen)), 1):
        easel.progress((step - 1) / last)
        if step % stride and step < last:
            continue
        old, new = marks(before, answers), marks(after, answers)
        visits = _visits(recalled, chosen, step, before, after, frames)
        for frame in range(1, frames):
            share = frame / frames
            easel.progress((step - 1 + share) / last)
            between = energies(step - 1) * (1 - share) + energies(step) * share
            if recalled.conditions.dynamics.update == "sync":
                fade = round(LAYERS * (1 - share))
                yield Moment(step - 1 + share, new, between, before=old, fade=fade)
            else:
                states = next(visits)
                cheap = states.size * recalled.memory.patterns.count <= CHEAP_ENERGY
                between = recalled.energies(chosen, states) if cheap else between
                yield Moment(step - 1 + share, marks(states, answers), between)
        pause = recalled.conditions.dynamics.update == "sync" and last <= 12
        yield Moment(step, new, energies(step), STEP_BEATS if pause else 1)


def _visits(
    recalled: Recalled, chosen: Indices, step: int, before: States, after: States, frames: int
) -> Iterator[States]:
    """Yield the states part of the way through an `async` step, in the order that it took."""
    n_units, states = before.shape[1], before.copy()
    orders = visiting_orders(recalled.conditions.keys[chosen], step, n_units)
    for frame in range(1, frames):
        visited = orders[:, (frame - 1) * n_units // frames : frame * n_units // frames]
        np.put_along_axis(states, visited, np.take_along_axis(after, visited, axis=1), axis=1)
        yield states
