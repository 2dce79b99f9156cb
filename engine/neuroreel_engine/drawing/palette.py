"""One fixed set of colors for a whole picture, and tables that blend within it."""

from collections.abc import Sequence
from functools import cached_property
from itertools import permutations, product

import numpy as np

from neuroreel_engine.arrays import Bytes, Indices, Singles
from neuroreel_engine.drawing.photos import Ditherer, Photo, fitted_colors
from neuroreel_engine.drawing.theme import Color, Theme, mix

CAPACITY = 256
SHADES_BESIDE_PHOTOS = 36
FULL = 15  # the coverage of a pixel that a mark covers completely; 0 is none


class Palette:
    """At most 256 colors: the theme's grays, the `inks`, the `fills`, and shades between them.

    An ink is a color for lines, dots and text. A fill is a color for areas. A shade is an ink
    mixed with the color under it, for smooth edges. `shades` is the most steps from one to the
    other; fewer compress better. Any other color is painted as the nearest one here.
    With `photos`, most of the room goes to colors that are fitted to them.
    """

    def __init__(
        self,
        theme: Theme,
        inks: Sequence[Color] = (),
        fills: Sequence[Color] = (),
        shades: int = 6,
        photos: Sequence[Photo] = (),
    ) -> None:
        self.background, self._max_shades, self._inks = theme.background, shades, {*inks}
        inks = list(dict.fromkeys([*inks, theme.ink, theme.grid]))
        solids = dict.fromkeys([theme.background, theme.muted, theme.faint, *inks, *fills])
        if len(solids) > CAPACITY:
            raise ValueError(f"A palette holds {CAPACITY} colors, not {len(solids)}.")

        capacity = min(len(solids) + SHADES_BESIDE_PHOTOS, CAPACITY) if len(photos) else CAPACITY

        # For each shade: the color under the ink, the ink, and the ink's share of the mix.
        self._shades: dict[Color, tuple[Color, Color, float]] = {}
        backgrounds = fills if len(fills) <= len(inks) else ()  # more fills are a gradient
        # A ramp is the shades from one color to another. The first ones get the room first.
        ramps = (
            (list(product([theme.background], inks)), shades),
            (list(product([theme.background], backgrounds)), 3),
            (list(product(backgrounds, [theme.ink, theme.grid])), shades),
            (list(product(backgrounds, inks)), shades // 2 + 1),
            (list(permutations(inks, 2)), shades // 3),
        )
        for pairs, max_steps in ramps:
            room = capacity - len(solids) - len(self._shades)
            for under, ink in pairs if len(pairs) <= room else ():
                steps = min(max_steps, self._steps(ink), room // len(pairs) + 1)
                for step in range(1, steps):
                    if (shade := mix(under, ink, step / steps)) not in solids:
                        self._shades.setdefault(shade, (under, ink, step / steps))

        room = CAPACITY - len(solids) - len(self._shades)
        self._photo_colors = fitted_colors(photos, room) if len(photos) and room > 2 else []
        colors = dict.fromkeys([*solids, *self._shades, *self._photo_colors])
        self._indices = {color: index for index, color in enumerate(colors)}
        self.colors: Bytes = np.array(list(self._indices), np.uint8)
        self._lookups: dict[tuple[Color, ...], Bytes] = {}
        self._blends: dict[tuple[Color, ...], Bytes] = {}

    def index(self, color: Color) -> int:
        if color not in self._indices:
            self._indices[color] = int(self._nearest(np.array(color, np.float32)))
        return self._indices[color]

    def indices(self, *colors: Color) -> Bytes:
        if colors not in self._lookups:
            self._lookups[colors] = np.array([self.index(color) for color in colors], np.uint8)
        return self._lookups[colors]

    def photo_indices(self, rgba: Bytes) -> Bytes:
        return self._ditherer(rgba)

    def blends(self, *inks: Color) -> Bytes:
        """Return the index after painting, by [ink, coverage, index before].

        The shape is (n_inks, FULL + 1, 256).
        """
        if inks not in self._blends:
            tables = (
                [self._blend(inks[0])] if len(inks) == 1 else [self.blends(ink)[0] for ink in inks]
            )
            self._blends[inks] = np.stack(tables)
        return self._blends[inks]

    def between(self, starts: Indices, ends: Indices, share: float) -> Indices:
        """Return the indices of the colors at this share of the way from `starts` to `ends`."""
        colors = self.colors.astype(np.float32)
        return self._nearest(colors[starts] + (colors[ends] - colors[starts]) * np.float32(share))

    @cached_property
    def _ditherer(self) -> Ditherer:
        colors = self._photo_colors or list(map(tuple, self.colors.tolist()))
        return Ditherer(colors, self.indices(*colors))

    def _steps(self, ink: Color) -> int:
        """Return the length of an ink's ramp. An ink close to the background needs fewer steps."""
        contrast = max(abs(a - b) for a, b in zip(ink, self.background, strict=True)) / 255
        return min(max(round(self._max_shades * contrast * 1.6), 4), self._max_shades)

    def _blend(self, ink: Color) -> Bytes:
        # An ink painted over its own shade keeps the larger of the two shares. If they were added,
        # the edges of crowded dots and of a line's joints would turn solid and jagged.
        under, existing_share = (
            self.colors.astype(np.float32),
            np.zeros(len(self.colors), np.float32),
        )
        for shade, (beneath, shade_ink, share) in self._shades.items():
            if shade_ink == ink:
                under[self._indices[shade]], existing_share[self._indices[shade]] = beneath, share
        steps = self._steps(ink)
        coverage = np.linspace(0, steps, FULL + 1, dtype=np.float32).round() / steps
        shares = np.maximum(coverage[:, None], existing_share)
        table = np.zeros((FULL + 1, 256), np.uint8)
        wanted = under + (np.array(ink, np.float32) - under) * shares[..., None]
        nearest = self._nearest(wanted)
        # An edge must not take the color of another class, as it could in a crowded palette.
        is_other = np.zeros(len(under), bool)
        is_other[[self._indices[other] for other in self._inks - {ink, self.background}]] = True
        unmixed = np.where(shares > 0.5, self.index(ink), np.arange(len(under)))
        table[:, : len(under)] = np.where(is_other[nearest], unmixed, nearest)
        return table

    def _nearest(self, wanted: Singles) -> Indices:
        # |w − c|² has the same order as |c|² − 2w·c. Whole numbers keep that exact in float32.
        colors = self.colors.astype(np.float32)
        distances = wanted.round() @ (-2 * colors.T)
        distances += (colors**2).sum(axis=1)
        nearest: Indices = distances.argmin(axis=-1)
        return nearest
