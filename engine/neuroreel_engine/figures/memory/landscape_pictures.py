"""`landscape.png` and `landscape.gif`: the basins, the patterns at their wells, and cues' paths."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.formats.animation import Frame
from neuroreel_engine.drawing.page import Legend
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.theme import Color, Theme
from neuroreel_engine.figures.memory.captions import number, step_name
from neuroreel_engine.figures.memory.panels.heading import Counter, paint_facts, paint_heading
from neuroreel_engine.figures.memory.panels.relief import Relief
from neuroreel_engine.figures.memory.panels.tiles import TwoToneTiles, marks
from neuroreel_engine.figures.memory.recall_data import RecallData
from neuroreel_engine.figures.memory.recall_timeline import FIRST_PAUSE, LAST_PAUSE
from neuroreel_engine.figures.memory.rendering import Rendering
from neuroreel_engine.hopfield.landscape import MOST_CORNERS, Landscape, Slice
from neuroreel_engine.hopfield.outcomes import OUTCOMES, Outcomes

TITLE = "The energy landscape"
MOVING_FRAMES, MOST_FRAMES_PER_STEP = 120, 45
# A basin is numbered as its corner is. The others follow.
MIXTURE, OTHER_PATTERN, NO_PATTERN = range(MOST_CORNERS, MOST_CORNERS + 3)
BASIN_NAMES = {MIXTURE: "mixture", OTHER_PATTERN: "other pattern", NO_PATTERN: "no pattern"}


@dataclass(frozen=True)
class LandscapeData:
    recall: RecallData
    n_patterns: int
    landscape: Landscape
    cues: Indices  # those that are shown
    times: Floats  # in steps, from 0
    paths: Floats  # (n_cues, n_times, 2)


def landscape_figure(data: LandscapeData, rendering: Rendering) -> bytes:
    scene = _Scene(data, rendering)

    def paint(surface: Surface) -> None:
        line, box = paint_heading(surface, scene.page, TITLE, scene.legend, 2)
        paint_facts(surface, scene.page, line, scene.facts)
        scene.paint_ground(surface, box)
        scene.paint_cues(surface, box, data.times[-1])

    return scene.page.figure(rendering.format, paint, scene.colors, photos=[scene.swatch])


def landscape_animation(data: LandscapeData, rendering: Rendering) -> bytes:
    scene, page, last = _Scene(data, rendering), rendering.page, round(data.times[-1])
    count = min(MOVING_FRAMES, MOST_FRAMES_PER_STEP * last) + 1
    rendering.check_frames(count)
    base = page.canvas(scene.colors, format=rendering.format, photos=[scene.swatch])
    line, box = paint_heading(base, page, TITLE, scene.legend, 2, True)
    counter = Counter.beside_facts(base, page, line, scene.facts, [f"Step {'0' * len(str(last))}"])
    scene.paint_ground(base, box)

    def frames() -> Iterator[Frame]:
        # The first steps do most of the falling, so they take the longest.
        for index, time in enumerate(last * np.linspace(0, 1, count) ** 2):
            rendering.progress(index / count)
            canvas = base.copy()
            counter.paint(canvas, step_name(ceil(time)), ceil(time))
            scene.paint_cues(canvas, box, time)
            yield Frame(canvas.pixels, {0: FIRST_PAUSE, count - 1: LAST_PAUSE}.get(index, 1))

    return page.animation(rendering.format, base.palette, frames())


def basins_of(outcomes: Outcomes, sheet: Slice, n_patterns: int) -> Indices:
    """Return the basin that each run ended in."""
    corner_of = np.full(n_patterns, OTHER_PATTERN)
    corner_of[sheet.stored] = range(len(sheet.stored))
    basins = corner_of[outcomes.nearest]
    ended = {name: outcomes.codes == code for code, name in enumerate(OUTCOMES)}
    on_negative = ended["inverse"] & (len(sheet.stored) < sheet.corners.count)
    return np.select(
        [outcomes.retrieved | ended["other_pattern"], on_negative, ended["mixture"]],
        [basins, basins + len(sheet.stored), MIXTURE],
        NO_PATTERN,
    )


def basin_colors(theme: Theme) -> list[Color]:
    return [*map(theme.color, range(MIXTURE + 1)), theme.color(18), theme.muted]


class _Scene:
    def __init__(self, data: LandscapeData, rendering: Rendering) -> None:
        page, land, recall = rendering.page, data.landscape, data.recall
        self.page, self.data, self.sheet = page, data, land.slice
        shape, self.hues = (land.side, land.side), basin_colors(page.theme)
        basins = basins_of(land.outcomes, land.slice, data.n_patterns)
        self.basins, self.well_basins = (
            basins[: land.side**2].reshape(shape),
            basins[land.side**2 :],
        )
        self.ends = basins_of(recall.report.outcomes, land.slice, data.n_patterns)[data.cues]
        self.relief = Relief.of(land.energies.reshape(shape))
        self.swatch = self.relief.shaded(Box(0, 0, 130, 130), self.basins, self.hues, page.theme)
        # The legend shows a basin as the map does.
        self.colors = [
            self.relief.usual_color(self.basins == basin, hue, page.theme)
            if basin in BASIN_NAMES and basin in self.basins
            else hue
            for basin, hue in enumerate(self.hues)
        ]
        self.legend: Legend = [
            *(
                (name, self.colors[basin])
                for basin, name in BASIN_NAMES.items()
                if basin in basins or basin in self.ends
            ),
            ("cue", page.theme.ink, "hollow"),
        ]
        rendering.record_labels(land.slice.corners.labels)
        self.facts = [
            "color: where a start there ends" + " at T = 0" * recall.report.thermal,
            f"{len(land.slice.stored)} patterns shown" * (len(land.slice.stored) < data.n_patterns),
            rendering.record_sample(len(data.cues), len(recall.recalls.cues), "cues"),
            *recall.settings,
            f"E from {number(land.energies.min())} to {number(land.energies.max())}",
        ]

    def paint_ground(self, surface: Surface, box: Box) -> None:
        page, inside = self.page, surface.clipped(box)
        surface.photo(box, self.relief.shaded(box, self.basins, self.hues, page.theme))
        for contour in self.relief.contours(box):
            inside.lines(contour, page.theme.ink, page.stroke(0.9), 0.3)
        tiles = TwoToneTiles.of(self.data.recall.recalls.memory.patterns, page.theme)
        for corner, well in enumerate(self.relief.place(box, self.sheet.wells)):
            self._paint_card(surface, box, tiles, corner, well)

    def _paint_card(
        self, surface: Surface, box: Box, tiles: TwoToneTiles, corner: int, well: Floats
    ) -> None:
        """Show a pattern beside its well, on the side that faces away from the paths."""
        page, corners, color = self.page, self.sheet.corners, self.colors[corner]
        repeats = np.flatnonzero((corners.states == corners.states[corner]).all(axis=1))
        held, line = bool(self.well_basins[corner] in repeats), page.line_height(page.tiny)
        side, border = min(box.width, box.height * 1.4) / (7 + corners.count / 2), 2 * page.hairline
        width, height = tiles.shape.size_within(side * 1.3, side)
        size = np.array([max(width, (2 if held else 4) * page.tiny), height + line * (2 - held)])
        size += 4 * border
        # There is more room across than above and below, so every card goes to one side.
        x, y = self.sheet.wells[corner]
        away = np.array([np.sign(x.round(2)) or -np.sign(y), 0])
        start = well + away * (size / 2 + page.gap * 2) - size / 2
        start = start.clip(np.add(box[:2], 2 * border), box[2:] - size - 2 * border)
        card = Box(
            *start.round().astype(int).tolist(), *(start.round() + size).astype(int).tolist()
        )
        surface.lines(np.array([well, card.center]), page.theme.background, page.stroke(1.6))
        surface.dots([well], [page.theme.background], page.stroke(2.5))
        surface.fill(card, color)
        surface.fill(card.shrunk(border), page.theme.background)
        left, top = card.left + (card.width - width) // 2, card.top + 2 * border
        tiles.paint(
            surface, Box(left, top, left + width, top + height), marks(corners.states[corner])
        )
        below = card.shrunk(border)._replace(top=top + height + border // 2)
        label = corners.labels[corner]
        below = page.label(surface, below, label, page.theme.ink, page.tiny, "center", True)
        if not held:
            page.label(surface, below, "unstable", page.theme.alarm, page.tiny, "center")

    def paint_cues(self, surface: Surface, box: Box, time: float) -> None:
        """Paint each path up to this time. A cue takes its basin's color at the end."""
        page, data, theme = self.page, self.data, self.page.theme
        # Many points, so that a path follows the ground.
        times = np.union1d(np.linspace(0, time, 60), data.times[data.times < time])
        places = [np.array([np.interp(times, data.times, x) for x in p.T]).T for p in data.paths]
        paths, surface = np.array([self.relief.place(box, p) for p in places]), surface.clipped(box)
        for color, width in ((theme.background, 4), (theme.ink, 2)):
            for path in paths:
                surface.lines(path, color, page.stroke(width))
        for color, radius in ((theme.ink, 4.5), (theme.background, 2.7)):
            surface.dots(paths[:, 0], [color], page.stroke(radius))
        for color, radius in ((theme.background, 8), (theme.ink, 6.8)):
            surface.dots(paths[:, -1], [color], page.stroke(radius))
        if time == data.times[-1]:
            surface.dots(paths[:, -1], self.colors, page.stroke(4.5), self.ends)
