"""All the pictures that a spec names, measured before any is decoded."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from statistics import median
from typing import Self

from PIL import Image

from neuroreel_engine.arrays import spread_rows
from neuroreel_engine.context import Upload
from neuroreel_engine.inputs.pictures.arrays import ArrayPicture
from neuroreel_engine.inputs.pictures.decoding import Picture
from neuroreel_engine.inputs.pictures.judging import is_photograph
from neuroreel_engine.inputs.pictures.sizes import Shape, fitted
from neuroreel_engine.inputs.pictures.thresholding import THUMBNAIL_SIDE
from neuroreel_engine.inputs.pictures.uploads import pictures_in
from neuroreel_engine.inputs.spelling import tidy
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import quote_all
from neuroreel_engine.progress import Progress, no_progress

_LARGEST_KEPT_SIDE = 512
_OVERSAMPLING = 4  # decode at least this many pixels for each unit, along each axis
_MOST_JUDGED = 12  # pictures


@dataclass(frozen=True)
class Sources:
    """A zip is unpacked anew on each pass, so that only one of its pictures is held at a time."""

    pictures: Callable[[], Iterable[Picture | ArrayPicture]]
    sizes: list[Shape]
    names: list[str]  # of the files
    limits: Limits
    pointer: str
    progress: Progress = no_progress
    ignored: Sequence[str] = ()
    _animated: set[str] = field(default_factory=set, init=False)

    @classmethod
    def of_uploads(
        cls,
        uploads: Sequence[Upload],
        limits: Limits,
        shape: Shape | None = None,
        pointer: str = "",
        progress: Progress = no_progress,
    ) -> Self:
        is_alone = len(uploads) == 1 and not shape

        def within(index: int, ignored: list[str]) -> Iterator[Picture | ArrayPicture]:
            place = f"{pointer}/uploads/{index}"
            return pictures_in(uploads[index], limits, place, ignored, shape, is_alone)

        def pictures() -> Iterator[Picture | ArrayPicture]:
            return (picture for index in range(len(uploads)) for picture in within(index, []))

        sizes: list[Shape] = []
        names: list[str] = []
        ignored: list[str] = []
        for index in range(len(uploads)):
            measured = [(each.name, each.measure(limits)) for each in within(index, ignored)]
            pixels = sum(math.prod(size) for _, size in measured)
            limits.enforce("max_unpacked_bytes", pixels, f"{pointer}/uploads/{index}")
            names += [name for name, _ in measured]
            sizes += [size for _, size in measured]
            progress(0.0)
        return cls(pictures, sizes, names, limits, pointer, progress, ignored)

    @classmethod
    def of_arrays(cls, pictures: list[ArrayPicture], limits: Limits, pointer: str) -> Self:
        sizes, names = [each.measure(limits) for each in pictures], [each.name for each in pictures]
        return cls(lambda: pictures, sizes, names, limits, pointer)

    def __iter__(self) -> Iterator[tuple[int, Picture | ArrayPicture]]:
        for index, picture in enumerate(self.pictures()):
            yield index, picture
            self.progress((index + 1) / len(self.sizes))

    def decode(
        self, picture: Picture | ArrayPicture, shape: Shape, crop: bool = False
    ) -> Image.Image:
        """Return the picture, or with `crop` its center, with enough pixels for `shape`."""
        height, width = (max(_OVERSAMPLING * side, THUMBNAIL_SIDE) for side in shape)
        image, has_more_frames = picture.decode(
            (height, width), self.limits, shape if crop else None
        )
        if has_more_frames:
            self._animated.add(picture.name)
        return image

    def is_photograph(self, index: int, picture: Picture | ArrayPicture) -> bool:
        if isinstance(picture, ArrayPicture):
            return not picture.is_two_tone
        side = _LARGEST_KEPT_SIDE // (2 * _OVERSAMPLING) + 1  # so that a kept size is not reduced
        return is_photograph(self.decode(picture, (side, side)), self.sizes[index])

    def are_photographs(self) -> bool:
        """Judge a sample. A third of it is enough, since cutting would ruin a photograph."""
        chosen, votes = set(spread_rows(len(self.sizes), _MOST_JUDGED).tolist()), 0
        for index, picture in enumerate(self.pictures()):
            self.progress(0.0)
            if index in chosen:
                votes += self.is_photograph(index, picture)
            if 3 * votes >= len(chosen):
                return True
        return False

    def default_shape(self, longest_side: int) -> Shape:
        """Keep the size if all pictures share a small one. Else use their median proportions."""
        sizes = self.sizes
        if len(set(sizes)) == 1 and max(sizes[0]) <= _LARGEST_KEPT_SIDE:
            return sizes[0]
        side = min(longest_side, max(map(max, sizes)))
        log_aspect = median(math.log(height / width) for height, width in sizes)
        return fitted((math.exp(log_aspect), 1), (side, side))

    def check_size(self, units: int) -> None:
        self.limits.enforce("max_units", units, self.pointer)
        self.limits.enforce("max_pattern_cells", len(self.sizes) * units, self.pointer)

    def labels(self) -> list[str]:
        """Names are cut, since outputs repeat them for every cue."""
        most = self.limits.max_name_length
        return [tidy(PurePosixPath(name).stem)[:most] for name in self.names]

    def notes(self, fitting: str, shape: Shape, blank: Sequence[int] = ()) -> list[str]:
        """`fitting` says what was done to the pictures of other proportions than `shape`."""
        named, square = zip(self.names, self.sizes, strict=True), (max(shape), max(shape))
        templates = {
            "Skipped what is not a picture: {}.": self.ignored,
            "Read only the first frame of {}.": [n for n in self.names if n in self._animated],
            f"{fitting} {{}}, to fit {shape[0]} × {shape[1]} without stretching.": [
                # The short side of a panorama is rounded, and its proportions are still the same.
                name
                for name, size in named
                if shape not in (fitted(size, shape), fitted(size, square))
            ],
            "Found no mark in {}.": [self.names[index] for index in blank],
        }
        return [template.format(quote_all(files)) for template, files in templates.items() if files]
