"""Turn a spec's cues into gray or color pictures."""

import numpy as np
from scipy import ndimage

from neuroreel_engine.arrays import Singles
from neuroreel_engine.context import Context
from neuroreel_engine.hopfield.continuous.memory import ContinuousMemory
from neuroreel_engine.hopfield.continuous.pictures import PictureCues, PictureSet, noisy_copies
from neuroreel_engine.hopfield.states import RandomStream
from neuroreel_engine.inputs.pictures.arrays import array_pictures
from neuroreel_engine.inputs.pictures.patterns import read_photographs
from neuroreel_engine.jobs.hopfield.patterns import Notes
from neuroreel_engine.jobs.hopfield.sources import cue_pictures, hidden_units
from neuroreel_engine.specs.hopfield.base import CuedJob
from neuroreel_engine.specs.hopfield.cues import Copies, CuePictures, CueValues, OwnCues, RandomCues


def load_cues(
    spec: CuedJob, memory: ContinuousMemory, context: Context
) -> tuple[PictureCues, Notes]:
    source, pictures, unpainted = spec.cues, memory.pictures, None
    if not isinstance(source, OwnCues):
        return make_cues(spec, pictures), ()
    if isinstance(source, CueValues):
        spec.check_cue_length(pictures.n_units)
        rows = np.array(source.values, np.float32).reshape(len(source.values), 1, -1)
        values = np.array([row.levels[0] for row in array_pictures(rows, "", "/cues/values")])
        labels, notes = [], []
    else:
        assert isinstance(source, CuePictures)
        given = cue_pictures(source, pictures.shape, context)
        spec.check_size(
            context.limits, pictures.count, pictures.n_units, ["continuous"], len(given.sizes)
        )
        read = read_photographs(given, pictures.shape, pictures.tones, are_cues=True)
        values = read.levels.reshape(len(read.levels), -1)
        labels, notes = given.labels(), read.notes
        if memory.similarity == "robust":
            unpainted = np.array([_without_paint(cue).ravel() for cue in read.levels])
    source.check_sources(len(values), pictures.count)
    labels = labels or [pictures.labels[each] for each in source.sources or ()]
    labels = labels or _numbered(len(values))
    sources = np.array(source.sources) if source.sources else None
    return PictureCues(values, labels, sources, unpainted=unpainted), notes


def make_cues(
    spec: CuedJob, pictures: PictureSet, noise: float | None = None, trial: int = 0
) -> PictureCues:
    """Make the cues of a source that needs no files. A `noise` replaces the spec's."""
    source, rng = spec.cues, RandomStream.CUES.generator(spec.seed, trial)
    if isinstance(source, RandomCues):
        values = rng.random((source.random, pictures.n_units), np.float32)
        return PictureCues(values, _numbered(source.random), has_answers=False)
    assert isinstance(source, Copies)
    sources = np.tile(np.arange(pictures.count)[: source.first_patterns], source.per_pattern)
    noise = source.noise if noise is None else noise
    hidden = hidden_units(source, pictures.shape, pictures.count)
    return noisy_copies(pictures, sources, rng, noise, source.flips or 0, hidden)


def _without_paint(levels: Singles) -> Singles:
    """Hide areas of pure black or white, unless little else is left.

    Such paint matches a stored night sky perfectly, and would outvote the blurred rest of a JPEG.
    """
    paint, channels = np.zeros(levels.shape[:2], bool), np.moveaxis(np.atleast_3d(levels), 2, 0)
    for is_pure in (channels < 0.02, channels > 0.98):
        paint |= ndimage.minimum_filter(np.logical_and.reduce(list(is_pure)), 5)
    kept = levels.copy()
    if np.mean(~paint & ~np.isnan(channels[0])) >= 0.05:
        kept[paint] = np.nan
    return kept


def _numbered(count: int) -> list[str]:
    return [f"cue {index}" for index in range(count)]
