"""The figures of a memory: its patterns, its weights and the patterns' overlaps."""

from math import ceil, floor

import numpy as np

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.text import text_width
from neuroreel_engine.drawing.theme import Color, gradient, mix
from neuroreel_engine.figures.memory.boards import Slot, gallery, how_many
from neuroreel_engine.figures.memory.easel import RULE_NAMES, Easel, number
from neuroreel_engine.figures.memory.tiles import Tiles, marks
from neuroreel_engine.hopfield.memory import Memory
from neuroreel_engine.hopfield.networks import WeightedNetwork
from neuroreel_engine.hopfield.stability import Checkup
from neuroreel_engine.hopfield.states import Floats, spread
from neuroreel_engine.phrases import counted

SHADES = 101  # odd, so that 0 has a color of its own
MOST_CELLS = 1024  # on a side of a heat map


def patterns(checkup: Checkup, easel: Easel) -> bytes:
    memory, stable = checkup.memory, checkup.stable
    page, theme, stored = easel.page, easel.page.theme, memory.patterns
    tiles = Tiles(stored.shape, theme)

    def paint(surface: Surface) -> None:
        legend = [] if stable.all() else [("not stable", theme.alarm)]
        line, body = easel.heading(surface, "Stored patterns", legend)

        def slots_for(count: int, labeled: bool) -> list[Slot]:
            gap = page.gap * (1.2 if count <= 12 else 0.5 if labeled else 0.4)
            return gallery(page, body, tiles, count, above=0, below=labeled, gap=gap)

        count = how_many(stored.count, 240, 100, lambda n: slots_for(n, False)[0].is_at_least(26))
        labeled = slots_for(count, True)[0].is_at_least(42)
        chosen = spread(stored.count, count).tolist()
        for index, slot in zip(chosen, slots_for(count, labeled), strict=True):
            tiles.paint(surface, slot.box, marks(stored.states[index]))
            if not stable[index]:
                page.outline(surface, slot.box, theme.alarm)
            if labeled:
                slot.caption(surface, 0, easel.written([stored.labels[index]])[0], theme.ink)
        facts = [
            easel.sampled(count, stored.count, "patterns"),
            f"{stable.sum():,} of {stored.count:,} stable",
            f"{RULE_NAMES[memory.rule]} rule",
            f"{stored.shape[0]:,} × {stored.shape[1]:,} units",
        ]
        easel.facts(surface, line, facts)

    return page.figure(easel.format, paint, [theme.alarm], tiles.colors)


def weights(memory: Memory, easel: Easel) -> bytes:
    page, network, n_units = easel.page, memory.network, memory.patterns.n_units
    assert isinstance(network, WeightedNetwork)

    def paint(surface: Surface) -> None:
        line, body = easel.heading(surface, "The weights")
        margin = text_width(f"{n_units:,}", page.small) + page.small / 2
        box = _square(page, body, margin)
        run = ceil(n_units / min(box.width, MOST_CELLS))
        starts = np.arange(0, n_units, run)
        sizes = np.diff(starts, append=n_units)
        means = network.weights.block_sums(starts) / np.outer(sizes, sizes) / network.divisor
        # A few strong weights would otherwise wash out the rest.
        reach = float(
            np.quantile(np.abs(means), 0.995, method="higher") or np.abs(means).max() or 1
        )
        box = _heat_map(surface, page, box, means, -reach, reach)
        for unit in sorted({0, n_units // 2, n_units - 1}):
            _tick(surface, page, box, (unit + 0.5) / n_units, f"{unit:,}", margin, 2 * margin)
        pooled = f"each cell is the mean of {run:,} × {run:,} weights" * (run > 1)
        rule = f"{RULE_NAMES[memory.rule]} rule"
        easel.facts(surface, line, [pooled, rule, f"between {counted(n_units, 'unit')}"])

    return page.figure(easel.format, paint, fills=_shades(page))


def overlaps(memory: Memory, easel: Easel) -> bytes:
    page, stored = easel.page, memory.patterns

    def paint(surface: Surface) -> None:
        line, body = easel.heading(surface, "How alike the patterns are")
        chosen = spread(stored.count, min(body.height * 3 // 4, body.width // 2, MOST_CELLS))
        labels = easel.written(stored.labels[index] for index in chosen.tolist())
        widest = max(text_width(label, page.small) for label in labels)
        margin = min(widest + 1, body.width / 6) + page.small / 2
        values = stored.states[chosen].astype(np.float32)
        shares = values @ values.T / stored.n_units
        # Real pictures all overlap, so the scale starts from the least of them.
        low = -1 if shares.min() < 0 else min(floor(5 * shares.min()) / 5, 0.8)
        box = _heat_map(surface, page, _square(page, body, margin), shares, low, 1)
        cell = box.width / len(chosen)
        every = ceil(max(min(widest, 3 * page.small) + 4, 1.4 * page.small) / cell)
        for index in range(0, len(chosen), every):
            share = (index + 0.5) / len(chosen)
            _tick(
                surface,
                page,
                box,
                share,
                labels[index],
                margin,
                min(every * cell - 2, 2 * margin + cell),
            )
        if cell >= 3.2 * page.small:
            _write_cells(surface, page, box, shares, max(low, 0))
        sample = easel.sampled(len(chosen), stored.count, "patterns")
        easel.facts(surface, line, [sample, "1 is the same, 0 unrelated and −1 the negative"])

    return page.figure(easel.format, paint, fills=_shades(page))


def _shades(page: Page) -> list[Color]:
    theme = page.theme
    low, high, middle = theme.color(1), theme.color(0), mix(theme.ground, theme.ink, 0.04)
    ends = mix(low, theme.ink, 0.45), mix(high, theme.ink, 0.45)
    return gradient(ends[0], low, middle, high, ends[1], steps=SHADES)


def _square(page: Page, body: Box, margin: float) -> Box:
    """Leave room for labels on the left and below, and for the scale on the right."""
    return body.inset(margin, 0, 8 * page.small, page.line_height(page.small) + 2).fitted(1)


def _heat_map(
    surface: Surface, page: Page, room: Box, values: Floats, low: float, high: float
) -> Box:
    """Paint a square matrix and its scale. Return where the matrix went."""
    side = room.width // len(values) * len(values)
    side = side if side >= 0.8 * room.width else room.width
    left, top = room.left + (room.width - side) // 2, room.top + (room.height - side) // 2
    box = Box(left, top, left + side, top + side)
    colors = _shades(page)[0 if low < 0 else SHADES // 2 :]
    levels = (values.clip(low, high) - low) / (high - low) * (len(colors) - 1)
    surface.image(box, levels.round().astype(np.uint8), colors)
    page.outline(surface, box)

    bar = box._replace(left=box.right + page.gap, right=box.right + page.gap + page.small)
    surface.image(bar, np.arange(len(colors))[::-1, None], colors)
    for y, sign, value in (
        (bar.top + page.small / 2, "≥ " * bool(values.max() > high * 1.001), high),
        (bar.center[1], "", (low + high) / 2),
        (bar.bottom - page.small / 2, "≤ " * bool(values.min() < low - high / 1000), low),
    ):
        text = sign + f"{value:.2g}".replace("e-0", "e-").replace("-", "−")
        surface.text(bar.right + page.small / 2, y, text, page.theme.muted, page.small)
    return box


def _tick(
    surface: Surface, page: Page, box: Box, share: float, text: str, margin: float, width: float
) -> None:
    """Name the row and the column that lie this share of the way along the matrix."""
    size, color, line = page.small, page.theme.muted, page.line_height(page.small)
    x, y = box.left + share * box.width, round(box.top + share * box.height - line / 2)
    y = min(max(y, box.top - line // 4), box.bottom - line * 3 // 4)
    beside = Box(round(box.left - margin - 1), y, round(box.left - size / 2), y + line)
    page.label(surface, beside, text, color, size, "right")
    below = Box(round(x - width / 2), box.bottom + 3, round(x + width / 2), box.bottom + line)
    page.label(surface, below, text, color, size, "center")


def _write_cells(surface: Surface, page: Page, box: Box, shares: Floats, palest: float) -> None:
    side = box.width / len(shares)
    size = page.normal if side > 5 * page.normal else page.small
    for (row, column), share in np.ndenumerate(shares):
        color = page.theme.ground if abs(share) - palest > 0.45 * (1 - palest) else page.theme.ink
        x, y = box.left + (column + 0.5) * side, box.top + (row + 0.5) * side
        surface.text(x, y, number(round(float(share), 2) + 0.0), color, size, "center")
