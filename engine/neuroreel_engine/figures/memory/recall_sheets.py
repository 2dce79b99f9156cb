"""The figures of a recall: stored, cue and result; the strip of steps; and the energies."""

from collections.abc import Sequence

import numpy as np

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.figures.memory import recall_parts as parts
from neuroreel_engine.figures.memory.boards import Slot, Table, gallery, how_many
from neuroreel_engine.figures.memory.easel import Easel, number
from neuroreel_engine.figures.memory.tiles import Tiles, marks
from neuroreel_engine.hopfield.recalling import Recalled
from neuroreel_engine.hopfield.states import Floats, Indices, spread


def before_and_after(recalled: Recalled, easel: Easel) -> bytes:
    page, theme = easel.page, easel.page.theme
    tiles = Tiles(recalled.memory.patterns.shape, theme)
    names = ["Nearest" if recalled.cues.sources is None else "Stored", "Cue", "Result"]

    def paint(surface: Surface) -> None:
        legend = parts.unit_legend(recalled, tiles, cues_marked=False)
        line, body = easel.heading(surface, "Stored, cue and result", legend)

        def table_for(count: int) -> Table:
            return Table.lay_out(page, body, tiles, names, count, headed=True, lines=[1, 1, 2])

        def fits(count: int) -> bool:
            slot, largest = table_for(count).slots[0][0], table_for(1).slots[0][0]
            return slot.reach >= 4.8 * page.small and slot.box.width >= 0.45 * largest.box.width

        count = how_many(len(recalled.cues), 14, 14 * body.width // (3 * body.height) + 1, fits)
        chosen, table = parts.choose(recalled, count), table_for(count)
        table.name_rows(surface)
        stored, runs = recalled.targets(chosen), recalled.runs
        rows = (
            (marks(stored), recalled.energies(chosen, stored)),
            (marks(recalled.cues.states[chosen]), runs.energies[0, chosen]),
            (
                marks(runs.states[chosen], parts.answers(recalled, chosen)),
                runs.energies[runs.steps[chosen], chosen],
            ),
        )
        prefix = _energy_prefix(table.slots[0][0], np.concatenate([row[1] for row in rows]))
        facts = parts.facts(recalled, count, easel)
        easel.facts(surface, line, [*facts, "" if prefix else "energy under each"])
        for slots, (states, energies) in zip(table.slots, rows, strict=True):
            for slot, state, energy in zip(slots, states, energies, strict=True):
                tiles.paint(surface, slot.box, state)
                slot.caption(surface, 0, prefix + number(energy), theme.muted)
        for column, label in enumerate(parts.labels(recalled, chosen, easel)):
            table.slots[0][column].caption(surface, -1, label, theme.ink, bold=True)
            words, color = parts.verdict(recalled, chosen[column], page)
            table.slots[2][column].caption(surface, 1, words, color, bold=True)

    return page.figure(easel.format, paint, [theme.alarm], tiles.colors)


def steps(recalled: Recalled, easel: Easel) -> bytes:
    page, theme = easel.page, easel.page.theme
    tiles = Tiles(recalled.memory.patterns.shape, theme)

    def paint(surface: Surface) -> None:
        line, body = easel.heading(surface, "Step by step", parts.unit_legend(recalled, tiles))
        chosen, shown, slots = _lay_out_steps(recalled, easel, tiles, body, surface)
        lengths = recalled.runs.steps[chosen]
        skipped = f"{len(shown)} of {lengths.max() + 1} states" * bool(len(shown) <= lengths.max())
        sample, *others = parts.facts(recalled, len(chosen), easel)
        easel.facts(surface, line, [sample, skipped, *others])
        answers = parts.answers(recalled, chosen)
        energies = np.concatenate([recalled.runs.energy(cue) for cue in chosen])
        prefix = _energy_prefix(slots[0][0], energies)
        for step, states in enumerate(recalled.replay(chosen)):
            easel.progress(step / (lengths.max() + 1))
            if step not in shown:
                continue
            place = shown.index(step)
            for cue, state in enumerate(marks(states, answers)):
                # A run that ended between two shown steps has its last state in the later one.
                if place == 0 or lengths[cue] > shown[place - 1]:
                    energy = recalled.runs.energies[min(step, lengths[cue]), chosen[cue]]
                    tiles.paint(surface, slots[cue][place].box, state)
                    slots[cue][place].caption(surface, 0, prefix + number(energy), theme.muted)

    return page.figure(easel.format, paint, [theme.alarm], tiles.colors)


def _lay_out_steps(
    recalled: Recalled, easel: Easel, tiles: Tiles, body: Box, surface: Surface
) -> tuple[Indices, list[int], Sequence[Sequence[Slot]]]:
    """Write the headings. Return the cues and the steps to show, and slots by [cue][step].

    One cue's steps wrap. Many cues take a row each or, if their runs are short, a column each.
    """
    page, total = easel.page, len(recalled.cues)
    row_height = page.stroke(56) / max(tiles.aspect, 1) + 2 * page.line_height(page.small)
    most_rows = max(1, int(body.height / row_height))
    most_columns = max(2, int(body.width / (6.2 * page.small)) - 1)
    by_column = recalled.runs.steps.max() < most_rows < total
    chosen = parts.choose(recalled, min(total, most_columns if by_column else most_rows))
    states = int(recalled.runs.steps[chosen].max()) + 1

    def wrapped(count: int) -> list[Slot]:
        return gallery(page, body, tiles, count, above=1, below=1, gap=page.gap)

    if len(chosen) == 1:
        most_columns = max(2, how_many(states, 28, 18, lambda n: wrapped(n)[0].is_at_least(56)))
    shown = spread(states, states if by_column else most_columns).tolist()
    rows = parts.labels(recalled, chosen, easel)
    columns = [f"Step {step}" if step else "Cue" for step in shown]
    if by_column:
        rows, columns = columns, rows
    if len(chosen) == 1:
        slots = [wrapped(len(shown))]
    else:
        table = Table.lay_out(page, body, tiles, rows, len(columns), True, [1] * len(rows))
        table.name_rows(surface)
        slots = table.slots
    for slot, heading in zip(slots[0], columns, strict=True):
        slot.caption(surface, -1, heading, page.theme.ink, bold=True)
    return chosen, shown, list(zip(*slots, strict=True)) if by_column else slots


def energy(recalled: Recalled, easel: Easel) -> bytes:
    page = easel.page
    chosen = parts.choose(recalled, min(len(recalled.cues), 10))
    inks = [page.theme.color(index) for index in range(len(chosen))]
    curves = [recalled.runs.energy(cue) for cue in chosen]

    def paint(surface: Surface) -> None:
        legend = list(zip(parts.labels(recalled, chosen, easel), inks, strict=True))
        line, body = easel.heading(surface, "Energy at each step", legend)
        easel.facts(surface, line, parts.facts(recalled, len(chosen), easel))
        chart = parts.energy_chart(surface, page, body, curves)
        for curve, ink in zip(curves, inks, strict=True):
            parts.paint_curve(surface, page, chart, np.arange(float(len(curve))), curve, ink)

    return page.figure(easel.format, paint, inks)


def _energy_prefix(slot: Slot, energies: Floats) -> str:
    """Return the fullest wording that leaves room for every energy, so that all read alike."""
    longest = max(map(number, energies.tolist()), key=len)
    return slot.fitting(*(f"{prefix}{longest} " for prefix in ("E = ", "E ", "")))[
        : -len(longest) - 1
    ]
