"""Rebuild docs/gallery.md from `examples/`, and the README's animations.

Run it with `.venv/bin/python` after a change to `examples/` or to the pictures.
"""

import json
import shutil
import textwrap
from io import BytesIO
from pathlib import Path
from typing import Any

from PIL import Image, ImageSequence

from neuroreel_engine.kinds import run
from neuroreel_engine.specs import SPEC

ROOT = Path(__file__).parent.parent
PICTURES = ROOT / "docs/gallery"

SECTIONS = {
    "network": "Real data",
    "lecture": "Comparisons and curves",
    "olah": "Olah's lesson",
    "photo": "Photographs",
    "memory": "Memories",
    "classic": "The classic experiments",
}
SMALL = {"width": 480, "height": 360}
BRIEF = SMALL | {"frames_per_move": 16, "frame_ms": 60}


def example(name: str) -> dict[str, Any]:
    return json.loads((ROOT / f"examples/{name}.json").read_bytes())


README_ANIMATIONS = {
    "warp.gif": {"kind": "mlp.train", "view": BRIEF},
    "network.gif": example("network-digits") | {"view": BRIEF},
    "photographs.gif": example("photo-recall") | {"view": SMALL | {"captions": False}},
    "recall.gif": {
        "kind": "hopfield.recall",
        "patterns": {"name": "mnist", "digits": [2, 3, 5, 8], "per_digit": 1},
        "cues": {"noise": 0.3},
        "dynamics": {"update": "async"},
        "view": SMALL,
    },
}
INTRODUCTION = """# Gallery

Each picture comes from the spec beside it; an animation shows one frame. To see them all move:

```sh
.venv/bin/neuroreel run examples/*.json --out out    # then open out/index.html
```

`scripts/rebuild_gallery.py` writes this page. The digits are from MNIST, by Yann LeCun and Corinna
Cortes (CC BY-SA 3.0). The photographs have
[their credits](../engine/neuroreel_engine/hopfield/data/README.md).
"""


def made(spec: dict[str, Any], output: str) -> bytes:
    return run(SPEC.validate_python(spec | {"outputs": [output]})).artifacts[output]


def still(spec: dict[str, Any]) -> tuple[str, Image.Image]:
    """Return the spec's first figure, or else the frame that its animation rests on longest."""
    output = max(spec["outputs"], key=lambda name: name.endswith(".png"))
    with Image.open(BytesIO(made(spec, output))) as file:
        frames = (frame.copy() for frame in ImageSequence.Iterator(file))
        return output, max(frames, key=lambda frame: frame.info.get("duration", 0))


def listed(spec: dict[str, Any]) -> str:
    """Write a spec narrowly, breaking a long field's line before each key within it."""
    fields = (f'"{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in spec.items())
    lines = (field if len(field) < 56 else field.replace(', "', ',\n  "') for field in fields)
    return "{\n" + textwrap.indent(",\n".join(lines), "  ") + "\n}"


def row(path: Path) -> str:
    spec = example(path.stem)
    output, picture = still(spec)
    picture.convert("RGB").save(PICTURES / f"{path.stem}.webp", quality=85, method=6)
    image = f'<img src="gallery/{path.stem}.webp" width="420" alt="{output} of {path.name}">'
    source = f"[`{path.name}`](../examples/{path.name})\n\n```json\n{listed(spec)}\n```"
    return f"<tr><td>{image}</td><td>\n\n{source}\n\n</td></tr>\n"


shutil.rmtree(PICTURES, ignore_errors=True)
PICTURES.mkdir()
for name, spec in README_ANIMATIONS.items():
    output = "warp.gif" if spec["kind"] == "mlp.train" else "recall.gif"
    (PICTURES / name).write_bytes(made(spec, output))
page = INTRODUCTION
for prefix, title in SECTIONS.items():
    rows = map(row, sorted((ROOT / "examples").glob(f"{prefix}-*.json")))
    page += f"\n## {title}\n\n<table>\n{''.join(rows)}</table>\n"
(ROOT / "docs/gallery.md").write_text(page)
