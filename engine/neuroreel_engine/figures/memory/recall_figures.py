"""The figures of a recall: stored pattern, cue and result; and the state at each step."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neuroreel_engine.arrays import Floats, evenly_spaced
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.figures.memory.captions import number, step_name
from neuroreel_engine.figures.memory.layouts import (
    Slot,
    TileRows,
    TileShape,
    count_that_fits,
    gallery,
)
from neuroreel_engine.figures.memory.panels.heading import paint_facts, paint_heading
from neuroreel_engine.figures.memory.panels.tiles import TwoToneTiles, marks
from neuroreel_engine.figures.memory.recall_data import RecallData
from neuroreel_engine.figures.memory.rendering import Rendering
from neuroreel_engine.hopfield.trajectories import Mixture, Trajectories


def recall_figure(data: RecallData, rendering: Rendering) -> bytes:
    page, theme = rendering.page, rendering.page.theme
    tiles = TwoToneTiles.of(data.recalls.memory.patterns, theme)
    if len(data.recalls.cues) == 1 and data.report.outcomes.name(0) == "mixture":
        return _mixture_figure(data, tiles, rendering)

    def paint(surface: Surface) -> None:
        legend = data.legend(tiles, cues_marked=False)
        line, body = paint_heading(surface, page, "Stored, cue and result", legend, 2)
        layout, shown, mixtures = _lay_out_three_rows(page, body, tiles.shape, data)
        layout.paint_names(surface)
        roomy = _has_room_for_energies(page, body)
        columns = list(zip(*layout.slots, strict=True))
        for mixture in mixtures:  # its parents take the column after its own
            _paint_parents(surface, tiles, columns.pop(mixture.cue + 1), mixture, roomy)
        rows = marks(shown.targets), marks(shown.cues), marks(shown.results, data.answers(shown))
        energies = (
            shown.energies_of(shown.targets),
            shown.energies_at(0),
            shown.energies_of(shown.results),
        )
        prefix = _energy_prefix(layout.slots[0][0], np.concatenate(energies))
        facts = [
            *data.facts(shown.chosen, rendering),
            "" if prefix or not roomy else "energy under each",
        ]
        paint_facts(surface, page, line, facts)
        for row in zip(zip(*columns, strict=True), rows, energies, strict=True):
            for slot, state, energy in zip(*row, strict=True):
                tiles.paint(surface, slot.box, state)
                if roomy:
                    slot.caption(surface, 0, prefix + number(energy), theme.muted)
        for cue, (top, _, bottom) in enumerate(columns):
            top.caption(surface, -1, shown.labels[cue], theme.ink, bold=True)
            bottom.caption(
                surface, int(roomy), *data.outcome_caption(bottom, shown.chosen[cue]), bold=True
            )

    return page.figure(rendering.format, paint, [theme.alarm], tiles.colors)


def _mixture_figure(data: RecallData, tiles: TwoToneTiles, rendering: Rendering) -> bytes:
    """Show the three parents in a row, and under them the cue and the mixture that it became."""
    page, theme, shown = rendering.page, rendering.page.theme, data.sample(1)
    (mixture,) = shown.mixtures()
    rendering.record_labels(mixture.labels)
    states = np.array([*mixture.parents, shown.cues[0], shown.results[0]])
    energies = [shown.energies_of(state[None])[0] for state in states]
    known = data.report.sources is not None
    names = [*mixture.labels, f"Cue for {shown.labels[0]}" if known else "Cue", "Mixture"]

    def paint(surface: Surface) -> None:
        legend = tiles.legend(False, data.recalls.cues.has_hidden_units)
        line, body = paint_heading(surface, page, "A mixture and its parents", legend, 2)
        paint_facts(surface, page, line, data.facts(shown.chosen, rendering))
        roomy = _has_room_for_energies(page, body)
        rows = ["Parents", "Recall"]
        layout = TileRows.lay_out(page, body, tiles.shape, rows, 3, True, [1 + roomy, int(roomy)])
        layout.paint_names(surface)
        slots = [*layout.slots[0], *layout.slots[1][:2]]
        for slot, state, name, energy in zip(slots, marks(states), names, energies, strict=True):
            tiles.paint(surface, slot.box, state)
            slot.caption(surface, -1, name, theme.ink, bold=True)
            if roomy:
                slot.caption(surface, 0, f"E = {number(energy)}", theme.muted)

    return page.figure(rendering.format, paint, [], tiles.colors)


def _lay_out_three_rows(
    page: Page, box: Box, shape: TileShape, data: RecallData
) -> tuple[TileRows, Trajectories, list[Mixture]]:
    """Choose the cues to show. Each takes a column, and a mixture takes one more."""
    first = "Nearest" if data.report.sources is None else "Stored"
    names = [first, "Cue", "Average" if data.report.thermal else "Result"]
    lines = [1, 1, 2] if _has_room_for_energies(page, box) else [0, 0, 1]

    def layout_for(count: int) -> TileRows:
        return TileRows.lay_out(page, box, shape, names, count, headed=True, lines=lines)

    def fits(count: int) -> bool:
        slot, largest = layout_for(count).slots[0][0], layout_for(1).slots[0][0]
        return slot.caption_width >= 3.7 * page.small and slot.box.width >= 0.45 * largest.box.width

    sample = 12 * box.width // (3 * box.height) + 1
    wanted = len(data.recalls.cues) + data.report.outcomes.counts().get("mixture", 0)
    columns = count_that_fits(wanted, 14, sample, fits)
    for count in range(min(columns, len(data.recalls.cues)), 0, -1):
        shown = data.sample(count)
        mixtures = list(shown.mixtures())
        if count + len(mixtures) <= columns:
            break
    return layout_for(count + len(mixtures)), shown, mixtures


def _has_room_for_energies(page: Page, box: Box) -> bool:
    return box.height >= 10 * page.line_height(page.small)


def _paint_parents(
    surface: Surface, tiles: TwoToneTiles, slots: Sequence[Slot], mixture: Mixture, labeled: bool
) -> None:
    """Frame the three patterns, so that they are not read as stored, cue and result."""
    top, bottom, page = slots[0], slots[-1], slots[0].page
    margin, line = page.hairline * 3, page.line_height(top.size)
    frame = top.box._replace(bottom=bottom.box.bottom + line * labeled).shrunk(-margin)
    page.outline(surface, frame, page.theme.muted)
    words = bottom.first_that_fits("its parents", "parents")
    replace(bottom, box=frame).caption(surface, 0, words, page.theme.muted)
    for slot, parent, label in zip(slots, mixture.parents, mixture.labels, strict=True):
        tiles.paint(surface, slot.box, marks(parent))
        if labeled:
            slot.caption(surface, 0, label, page.theme.ink, bold=True)


def steps_figure(data: RecallData, rendering: Rendering) -> bytes:
    page, theme = rendering.page, rendering.page.theme
    tiles = TwoToneTiles.of(data.recalls.memory.patterns, theme)

    def paint(surface: Surface) -> None:
        line, body = paint_heading(surface, page, "Step by step", data.legend(tiles), 2)
        shown, steps, slots = _lay_out_steps(surface, page, body, tiles.shape, data)
        n_states = int(shown.steps.max()) + 1
        skipped = f"{len(steps)} of {n_states} states" if len(steps) < n_states else ""
        sample, *others = data.facts(shown.chosen, rendering)
        paint_facts(surface, page, line, [sample, skipped, *others])
        prefix = _energy_prefix(slots[0][0], np.concatenate(shown.energies))
        for step, states in enumerate(shown.states()):
            rendering.progress(step / n_states)
            if step not in steps:
                continue
            place, energies = steps.index(step), shown.energies_at(step)
            for cue, state in enumerate(marks(states, data.answers(shown))):
                # A run that ended between two shown steps has its last state in the later one.
                if place == 0 or shown.steps[cue] > steps[place - 1]:
                    tiles.paint(surface, slots[cue][place].box, state)
                    caption = prefix + number(energies[cue])
                    slots[cue][place].caption(surface, 0, caption, theme.muted)

    return page.figure(rendering.format, paint, [theme.alarm], tiles.colors)


def _lay_out_steps(
    surface: Surface, page: Page, box: Box, shape: TileShape, data: RecallData
) -> tuple[Trajectories, list[int], Sequence[Sequence[Slot]]]:
    """Name the rows and columns. Return the cues and the steps to show, and slots[cue][step].

    One cue's steps wrap. Many cues take a row each or, if their runs are short, a column each.
    """
    row_height = page.stroke(56) / max(shape.aspect, 1) + 2 * page.line_height(page.small)
    most_rows = max(1, int(box.height / row_height))
    most_columns = max(2, int(box.width / (6.2 * page.small)) - 1)
    by_column = data.recalls.runs.steps.max() < most_rows < len(data.recalls.cues)
    shown = data.sample(most_columns if by_column else most_rows)
    n_states, alone = int(shown.steps.max()) + 1, len(shown.labels) == 1

    def wrapped(count: int) -> list[Slot]:
        return gallery(page, box, shape, count, above=1, below=1, gap=page.gap)

    if alone:
        fitting = count_that_fits(n_states, 28, 18, lambda count: wrapped(count)[0].is_at_least(56))
        most_columns = max(2, fitting)
    steps = evenly_spaced(n_states, n_states if by_column else most_columns).tolist()
    rows, columns = shown.labels, [step_name(step) for step in steps]
    if by_column:
        rows, columns = columns, rows
    if alone:
        slots = [wrapped(len(steps))]
    else:
        layout = TileRows.lay_out(page, box, shape, rows, len(columns), True, [1] * len(rows))
        layout.paint_names(surface)
        slots = layout.slots
    for slot, heading in zip(slots[0], columns, strict=True):
        slot.caption(surface, -1, heading, page.theme.ink, bold=True)
    return shown, steps, list(zip(*slots, strict=True)) if by_column else slots


def _energy_prefix(slot: Slot, energies: Floats) -> str:
    """Return the longest prefix that fits before every energy, so that all are written alike."""
    longest = max(map(number, energies.tolist()), key=len)
    prefixes = {f"{prefix}{longest} ": prefix for prefix in ("E = ", "E ", "")}
    return prefixes[slot.first_that_fits(*prefixes)]
