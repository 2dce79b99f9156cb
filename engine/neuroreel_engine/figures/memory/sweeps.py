"""The pictures of a sweep: its curves, and a film of the recalls at each value."""

from collections.abc import Iterator, Sequence

import numpy as np

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.chart import Axis, Chart
from neuroreel_engine.drawing.formats.animation import Frame
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.theme import Color
from neuroreel_engine.figures.memory.boards import Table, how_many
from neuroreel_engine.figures.memory.easel import RULE_NAMES, Easel, number
from neuroreel_engine.figures.memory.tiles import Marks, Tiles, marks
from neuroreel_engine.hopfield.states import Floats
from neuroreel_engine.hopfield.sweeping import Scene, Sweep, pick
from neuroreel_engine.jobs.hopfield.notes import HEBB_CAPACITY
from neuroreel_engine.phrases import counted

TITLES = {
    "noise": "Recall as the noise grows",
    "threshold": "Recall as the threshold rises",
    "temperature": "Recall as the temperature rises",
    "load": "Recall as the memory fills",
}
AXES = {
    "noise": "Share of units flipped",
    "threshold": "Threshold θ",
    "temperature": "Temperature T",
    "load": "Patterns ÷ units",
}
SYMBOLS = {"noise": "Noise", "threshold": "θ =", "temperature": "T =", "load": "Load"}
CAPACITY_WORDS = f"dashed: Hebb's limit, {HEBB_CAPACITY}"
FILM_BEATS, PAUSE_BEATS = 220, 55


def curves(sweep: Sweep, easel: Easel) -> bytes:
    page, inks = easel.page, _inks(sweep, easel.page)

    def paint(surface: Surface) -> None:
        names = [RULE_NAMES[rule] for rule in sweep.rules]
        if sweep.spec.over.parameter == "threshold":
            names = [
                f"{name}, best at θ = {number(sweep.values[sweep.best(rule)])}"
                for rule, name in enumerate(names)
            ]
        legend = list(zip(names, inks, strict=True))
        line, body = easel.heading(surface, TITLES[sweep.spec.over.parameter], legend)
        trials = sweep.spec.trials
        facts = [
            CAPACITY_WORDS * _shows_capacity(sweep),
            f"mean of {trials:,} trials" if trials > 1 else "one trial",
            "bands span ± one standard deviation" * (trials > 1),
        ]
        easel.facts(surface, line, facts)
        split = body.columns if body.width >= body.height else body.rows
        order = np.argsort(sweep.values, kind="stable")
        for box, exact in zip(split(1, 1, gap=page.gap * 1.5), (True, False), strict=True):
            chart = _chart(surface, page, box, sweep, exact)
            shares, values = (sweep.exact if exact else sweep.wrong)[:, order], sweep.values[order]
            means, deviations = shares.mean(axis=2), shares.std(axis=2)
            for mean, deviation, ink in zip(means, deviations, inks, strict=True):
                upper = chart.place(values, (mean + deviation).clip(0, 1))
                lower = chart.place(values, (mean - deviation).clip(0, 1))
                surface.polygon(np.concatenate([upper, lower[::-1]]), ink, 0.2)
            placed = [chart.place(values, mean) for mean in means]
            _paint_curves(surface, page, chart, placed, inks, len(values))
            if not exact and sweep.spec.over.parameter == "threshold":
                _mark_best(surface, page, chart, sweep, inks)

    return page.figure(easel.format, paint, inks)


def film(sweep: Sweep, easel: Easel) -> bytes:
    page, theme, parameter = easel.page, easel.page.theme, sweep.spec.over.parameter
    easel.check_frames(len(sweep.values))
    tiles, inks = Tiles(sweep.shape, theme), _inks(sweep, page)
    base = page.canvas([*inks, theme.alarm], tiles.colors, shades=5)
    legend = tiles.legend(not sweep.cues.aimless, hidden=not sweep.cues.states[0].all())
    line, body = easel.heading(base, TITLES[parameter], legend)
    table, chart_box = _lay_out(sweep, page, body, tiles)
    table.name_rows(base, [theme.ink, theme.ink, *inks])
    exact = parameter != "threshold"  # a threshold is judged by its wrong units
    chart = _chart(base, page, chart_box, sweep, exact) if chart_box else None

    order = np.argsort(sweep.values, kind="stable")
    values = sweep.values[order]
    means = (sweep.exact if exact else sweep.wrong)[:, order].mean(axis=2)
    placed = [chart.place(values, mean) for mean in means] if chart else []
    best = set() if exact else {sweep.best(rule) for rule in range(len(sweep.rules))}
    counters = [
        "Best: " * (index in best) + _setting(parameter, sweep.values[index]) for index in order
    ]
    total = max(scene.cue_count for scene in sweep.scenes)
    facts = [easel.sampled(len(table.slots[0]), total, "cues")]
    if chart:
        facts.append(CAPACITY_WORDS * _shows_capacity(sweep))
        facts.append(f"curves are the mean of {counted(sweep.spec.trials, 'trial')}")
    if chart_box and chart_box.top > body.top and chart_box.width > 24 * page.small:
        # Between the results and the chart, all that changes lies together, and encodes faster.
        easel.facts(base, line, facts)
        line = chart_box._replace(bottom=chart_box.top + page.line_height(page.small))
    else:
        easel.facts(base, easel.beside_counter(line, counters), facts)
    beats = min(max(FILM_BEATS // len(values), 2), 20)

    def frames() -> Iterator[Frame]:
        painted: dict[Box, bytes] = {}
        for done, index in enumerate(order.tolist(), 1):
            easel.progress((done - 1) / len(order))
            # The tiles stay on the base, so that only those which change are painted again.
            rows = _rows(sweep, sweep.scenes[index], len(table.slots[0]))
            for slots, states in zip(table.slots, rows, strict=True):
                for slot, state in zip(slots, states, strict=False):
                    if painted.get(slot.box) != state.tobytes():
                        painted[slot.box] = state.tobytes()
                        tiles.paint(base, slot.box, state)
            canvas = base.copy()
            easel.counter(canvas, line, counters[done - 1])
            if chart:
                _paint_curves(canvas, page, chart, placed, inks, done)
            end = done in (1, len(order))
            yield Frame(canvas.pixels, PAUSE_BEATS if index in best else 25 if end else beats)

    return page.animation(easel.format, base.palette, frames())


def _lay_out(sweep: Sweep, page: Page, body: Box, tiles: Tiles) -> tuple[Table, Box | None]:
    """Put the chart under the tiles, or beside them when rules are many. A tiny page has none."""
    first = "Nearest" if sweep.cues.sources is None else "Stored"
    names = [first, "Cue", *(RULE_NAMES[rule] for rule in sweep.rules)]
    chart: Box | None
    if body.height < 19 * page.small:
        room, chart = body, None
    elif len(names) > 4 and body.width > body.height:
        room, chart = body.columns(3, 2, gap=page.gap)
    else:
        room, chart = body.rows(3, 2, gap=page.gap * 0.6)

    def table_for(count: int) -> Table:
        return Table.lay_out(page, room, tiles, names, count, False, [0] * len(names))

    def fits(count: int) -> bool:
        return table_for(count).slots[0][0].box.width >= 0.8 * table_for(1).slots[0][0].box.width

    kept = max(len(scene.cues) for scene in sweep.scenes)
    return table_for(how_many(kept, kept, kept, fits)), chart


def _rows(sweep: Sweep, scene: Scene, count: int) -> list[Marks]:
    """Return the stored patterns, the cues and each rule's results, for up to `count` cues."""
    picks = pick(sweep.spec, len(scene.cues), count)
    results = (
        marks(result[picks], None if sweep.cues.aimless else target[picks])
        for result, target in zip(scene.results, scene.targets, strict=True)
    )
    return [marks(scene.targets[0][picks]), marks(scene.cues[picks]), *results]


def _chart(surface: Surface, page: Page, box: Box, sweep: Sweep, exact: bool) -> Chart:
    parameter = sweep.spec.over.parameter
    capacity = _shows_capacity(sweep)
    spanned = np.append(sweep.values, [HEBB_CAPACITY] * capacity)
    if np.ptp(spanned) < 1e-12:  # one value needs an axis all the same
        spanned = np.append(spanned, [0, round(2 * spanned[0], 9) or 1])
    x = Axis.around(spanned, AXES[parameter], 0.02, percent=parameter == "noise")
    top = 1 if exact else min((sweep.wrong.mean(axis=2) + sweep.wrong.std(axis=2)).max(), 1) or 0.01
    label = "Cues recalled exactly" if exact else "Wrong units"
    chart = Chart.paint(surface, page, box, x, Axis(-0.03 * top, 1.05 * top, label, percent=True))
    if capacity:
        _mark_capacity(surface, page, chart)
    return chart


def _mark_capacity(surface: Surface, page: Page, chart: Chart) -> None:
    x, color = chart.place(HEBB_CAPACITY, 0)[0, 0], page.theme.muted
    dash = round(page.stroke(5))
    for top in range(chart.box.top, chart.box.bottom - dash, 2 * dash):
        surface.lines([(x, top), (x, top + dash)], color, page.stroke(1.2))


def _mark_best(surface: Surface, page: Page, chart: Chart, sweep: Sweep, inks: list[Color]) -> None:
    for rule, ink in enumerate(inks):
        best = sweep.best(rule)
        place = chart.place(sweep.values[best], sweep.wrong[rule, best].mean())
        surface.dots(place, [ink], page.stroke(6))
        surface.dots(place, [page.theme.ground], page.stroke(3.2))


def _paint_curves(
    surface: Surface,
    page: Page,
    chart: Chart,
    placed: Sequence[Floats],
    inks: list[Color],
    done: int,
) -> None:
    """Paint the first `done` points of each rule's curve. Lower ones are wider, to show at ties."""
    for rule, (whole, ink) in enumerate(zip(placed, inks, strict=True)):
        points, extra = whole[:done], (len(inks) - 1 - rule) * min(0.9, 2.4 / len(inks))
        surface.lines(points, ink, page.stroke(2 + extra))
        dotted = chart.box.width / len(whole) >= page.stroke(12)
        if dotted or done < len(whole):
            surface.dots(points if dotted else points[-1:], [ink], page.stroke(3 + extra))


def _shows_capacity(sweep: Sweep) -> bool:
    hebbian = {"hebb", "centered_hebb"} & set(sweep.rules)
    return sweep.spec.over.parameter == "load" and bool(hebbian)


def _setting(parameter: str, value: float) -> str:
    written = f"{number(100 * value)}%" if parameter == "noise" else number(value)
    return f"{SYMBOLS[parameter]} {written}"


def _inks(sweep: Sweep, page: Page) -> list[Color]:
    return [page.theme.color(index) for index in range(len(sweep.rules))]
