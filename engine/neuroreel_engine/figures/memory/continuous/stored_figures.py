"""The figures of a gray or color memory: its pictures, and how alike they are."""

from neuroreel_engine.arrays import Flags
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.figures.memory.captions import continuous_facts
from neuroreel_engine.figures.memory.continuous.panels import photo_figure, photo_of, tile_shape
from neuroreel_engine.figures.memory.panels.heading import paint_facts, paint_heading
from neuroreel_engine.figures.memory.panels.pattern_gallery import paint_gallery
from neuroreel_engine.figures.memory.rendering import Rendering
from neuroreel_engine.figures.memory.stored_figures import likeness_figure
from neuroreel_engine.hopfield.continuous.memory import ContinuousMemory, correlations
from neuroreel_engine.hopfield.continuous.pictures import PictureSet


def pictures_figure(memory: ContinuousMemory, stable: Flags, rendering: Rendering) -> bytes:
    page, theme, pictures = rendering.page, rendering.page.theme, memory.pictures

    def paint(surface: Surface) -> None:
        def paint_tile(box: Box, index: int) -> None:
            surface.photo(box, photo_of(pictures, pictures.values[index]))
            page.outline(surface, box)

        legend = [] if stable.all() else [("not stable", theme.alarm)]
        line, body = paint_heading(surface, page, "Stored pictures", legend, 2)
        shown, labels = paint_gallery(
            surface, page, body, tile_shape(pictures), paint_tile, pictures.labels, stable
        )
        rendering.record_labels(labels)
        facts = [
            rendering.record_sample(len(shown), pictures.count, "patterns"),
            f"{stable.sum():,} of {pictures.count:,} stable",
            f"{pictures.shape[0]:,} × {pictures.shape[1]:,} in {pictures.tones}",
            *continuous_facts(memory.similarity, memory.beta),
        ]
        paint_facts(surface, page, line, facts)

    return photo_figure(rendering, paint, [theme.alarm])


def correlations_figure(pictures: PictureSet, rendering: Rendering) -> bytes:
    return likeness_figure(
        pictures.labels, lambda chosen: correlations(pictures.values, chosen), rendering
    )
