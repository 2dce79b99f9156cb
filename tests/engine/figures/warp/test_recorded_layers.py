"""A warp drawn from arrays alone: no model, no grid and no output layer."""

import numpy as np
import pytest

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.figures.warp.animation import draw_warp
from neuroreel_engine.figures.warp.dots import Dots
from neuroreel_engine.figures.warp.framing import FramedWarp
from neuroreel_engine.figures.warp.marks import place_names
from neuroreel_engine.figures.warp.plot import Plot
from neuroreel_engine.figures.warp.stages import draw_stages
from neuroreel_engine.figures.warp.warp import Warp
from neuroreel_engine.layers.activations import Activations
from neuroreel_engine.layers.stages import Stage
from neuroreel_engine.specs.warp_view import WarpView
from tests.engine.figures.warp.pixels import frames_of, picture_of, where

LABELS = np.arange(200) % 2
SMALL = {"width": 360, "height": 270, "frames_per_move": 3}
ABOVE_LEGEND = (0, 0, 360, 240)


def layers_that_part_the_classes():
    rng = np.random.default_rng(0)
    widths_and_gaps = {"input": (20, 0), "block": (50, 0.3), "logits": (4, 20)}
    return Activations.recorded(
        {
            name: (rng.normal(size=(200, width)) + gap * LABELS[:, None]).astype(np.float32)
            for name, (width, gap) in widths_and_gaps.items()
        }
    )


def class_gap(picture, dots):
    """Return the distance between the centers of the two classes, in pixels."""
    first, second = (where(picture.crop(ABOVE_LEGEND), color) for color in dots.colors)
    return np.linalg.norm(first.mean(axis=0) - second.mean(axis=0))


@pytest.mark.parametrize(
    "fields", [{}, {"motion": "straight"}, {"projection": "3d"}, {"projection": "first_units"}]
)
def test_recorded_layers_are_animated(fields):
    page = Page(view := WarpView(**SMALL, **fields, loop=False))
    dots = Dots.of(page.theme, LABELS, ("a", "b"))
    gif = draw_warp("gif", page, Warp.of(layers_that_part_the_classes(), dots, view))
    first, *between, last = (picture for picture, _ in frames_of(gif))
    assert len(between) >= 5
    assert class_gap(first, dots) < 30  # Chance alone gives about 11.
    assert class_gap(last, dots) > 100


def test_captions_take_the_names_and_widths_of_the_arrays():
    page = Page(view := WarpView())
    warp = Warp.of(
        layers_that_part_the_classes(), Dots.of(page.theme, np.zeros(200, int), ()), view
    )
    stages = FramedWarp.of(warp, Plot(page, page.box, warp.dots)).stages
    captions = [(stage.caption.title, stage.caption.detail.split(",")[0]) for stage in stages]
    assert captions == [("input", "20 features"), ("block", "50 units"), ("logits", "4 units")]


def test_rows_without_labels_have_one_color_and_no_legend():
    page = Page(view := WarpView())
    dots = Dots.of(page.theme, np.zeros(200, int), ())
    png = draw_stages("png", page, Warp.of(layers_that_part_the_classes(), dots, view))
    assert not dots.legend
    assert len(where(picture_of(png), page.theme.color(0))) > 2000
    assert not len(where(picture_of(png), page.theme.color(1)))


def test_stages_may_have_positions_that_no_linear_map_gives():
    page = Page(view := WarpView(**SMALL, loop=False))
    dots, activations = Dots.of(page.theme, LABELS, ("a", "b")), layers_that_part_the_classes()
    angles = np.linspace(0, 2 * np.pi, 200)
    circle = np.c_[np.cos(angles), np.sin(angles)]
    stages = [Stage("input", 0, circle * LABELS[:, None]), Stage("layer", 2, circle)]
    *_, (last, _) = frames_of(draw_warp("gif", page, Warp(activations, stages, dots, view)))
    pixels = np.concatenate([where(last.crop(ABOVE_LEGEND), color) for color in dots.colors])
    radii = np.linalg.norm(pixels - pixels.mean(axis=0), axis=1)
    assert radii.min() > 0.9 * radii.max() > 60


def test_a_tight_cluster_at_the_top_edge_is_named_from_below():
    page, labels = Page(WarpView()), np.arange(90) % 9
    dots = Dots.of(page.theme, labels, tuple("abcdefghi"))
    pixels = np.c_[60.0 * labels - 240, np.full(90, 195)]
    names = place_names(page, Box(0, 0, 600, 400), dots, pixels)
    assert len(names) == 9
    assert all(name.offset[1] < -10 for name in names)
