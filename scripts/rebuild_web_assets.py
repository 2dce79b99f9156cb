"""Rebuild the web page's thumbnails, icons of the data sets, and fonts.

Run it with `uv run scripts/rebuild_web_assets.py` after a change to `examples/` or to the pictures.
"""

import json
import shutil
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any, get_args

import numpy as np
from fontTools import subset
from PIL import Image, ImageChops, ImageFilter, ImageOps

from neuroreel_engine.drawing.theme import THEMES
from neuroreel_engine.kinds import run
from neuroreel_engine.mlp.built_in import BuiltInSet, generate
from neuroreel_engine.specs import SPEC
from neuroreel_engine.specs.mlp.data import SetName

ROOT = Path(__file__).parent.parent
WEB = ROOT / "api/neuroreel_api/web"
FONTS = ROOT / "engine/neuroreel_engine/drawing/fonts"

THUMBNAIL, MARGIN = (480, 300), 14
VIEW = {"width": 720, "height": 450, "title": None, "captions": False}
# A still tells some stories better than any one frame.
STILLS = {"recall.gif": "recall.png", "training.gif": "boundary.png"}

ICON_COLORS = ("#f07018", "#1f8fd6")  # between the two themes' own, to suit both
LATIN = [*range(0x20, 0x7F), *range(0xA0, 0x100), *map(ord, "–—‘’“”…→−≤≥Σ")]


def middle_frames(file: Image.Image) -> Iterator[Image.Image]:
    for share in np.linspace(0.15, 0.7, 12):
        file.seek(int(share * getattr(file, "n_frames", 1)))
        yield file.convert("RGB")


def detail(picture: Image.Image) -> float:
    return float(np.asarray(picture.convert("L").filter(ImageFilter.FIND_EDGES)).mean())


def thumbnail(example: dict[str, Any], theme: str) -> Image.Image:
    output = STILLS.get(example["outputs"][0], example["outputs"][0])
    view = example.get("view", {}) | VIEW | {"theme": theme}
    spec = SPEC.validate_python(example | {"view": view, "outputs": [output]})
    with Image.open(BytesIO(run(spec).artifacts[output])) as file:
        picture = max(middle_frames(file), key=detail)
    background = THEMES[theme].background
    marks = ImageChops.difference(picture, Image.new("RGB", picture.size, background)).getbbox()
    inner = (THUMBNAIL[0] - 2 * MARGIN, THUMBNAIL[1] - 2 * MARGIN)
    fitted = ImageOps.pad(picture.crop(marks), inner, Image.Resampling.LANCZOS, background)
    return ImageOps.expand(fitted, MARGIN, background)


def scatter(spec: BuiltInSet, dot: int) -> str:
    """Draw a data set as an SVG, with dots this many thousandths of it across."""
    data = generate(spec, np.random.default_rng(0))
    points, labels = data.points, data.labels
    if data.targets is not None:  # The target is the height, and the higher rows differ in color.
        points = np.insert(points, 1, data.targets, axis=1)
        labels = data.targets < data.targets.mean()
    if points.shape[1] > 3:  # The first classes, on their principal axes.
        points, labels = points[labels < len(ICON_COLORS)], labels[labels < len(ICON_COLORS)]
        points = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[0][:, :2]
    slant = np.array([[1, 0], [0, -1], [0.3, -0.55]])[: points.shape[1]]
    points = (points / points.std(axis=0)) @ slant
    points -= (points.min(axis=0) + points.max(axis=0)) / 2
    points *= 470 / np.abs(points).max()
    paths = (
        f'<path stroke="{color}" d="'
        + "".join(f"M{x:.0f} {y:.0f}h0" for x, y in points[labels == label])
        + '"/>'
        for label, color in enumerate(ICON_COLORS)
    )
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="-500 -500 1000 1000" '
        f'stroke-width="{dot}" stroke-linecap="round">{"".join(paths)}</svg>\n'
    )


def fresh(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


folder = fresh(WEB / "fonts")
shutil.copy(FONTS / "LICENSE.txt", folder)
for path in FONTS.glob("*.otf"):
    options = subset.Options(flavor="woff", layout_features=["kern", "tnum"], hinting=False)
    font, subsetter = subset.load_font(path, options), subset.Subsetter(options)
    subsetter.populate(unicodes=LATIN)
    subsetter.subset(font)
    subset.save_font(font, folder / f"{path.stem}.woff", options)

folder = fresh(WEB / "pictures/sets")
for name in get_args(SetName):
    (folder / f"{name}.svg").write_text(scatter(BuiltInSet(name, points_per_class=90), 56))
welcome = scatter(BuiltInSet("spirals", points_per_class=320, noise=0.022), 15)
(WEB / "pictures/spirals.svg").write_text(welcome)

folder = fresh(WEB / "pictures/examples")
for path in (ROOT / "examples").glob("*.json"):
    for theme in THEMES:
        picture = thumbnail(json.loads(path.read_bytes()), theme)
        picture.save(folder / f"{path.stem}-{theme}.webp", quality=60, method=6)
