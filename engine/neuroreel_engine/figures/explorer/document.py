"""Puts a scene, the styles and the scripts into one HTML file."""

import json
from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.resources import files
from string import Template

from neuroreel_engine.arrays import Indices
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.figures.explorer.rows import RowDetails
from neuroreel_engine.figures.explorer.scene import describe_scene
from neuroreel_engine.figures.warp.warp import Warp

# They are joined into one script, in this order.
SCRIPTS = "unpack dom timeline player stamps plot caption legend scrubber card pointing main"


def write_explorer(page: Page, warp: Warp, numbers: Indices, details: RowDetails) -> bytes:
    """`numbers` has the number of each drawn row."""
    scene = json.dumps(describe_scene(page, warp, numbers, details), separators=(",", ":"))
    script = "\n".join(_asset(f"{name}.js") for name in SCRIPTS.split())
    document = Template(_asset("explorer.html")).substitute(
        title=escape(warp.view.title or "A network, layer by layer"),
        style=_asset("explorer.css"),
        scene=scene.replace("<", r"\u003c"),  # So that no label can end the element.
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
    # ASCII reads the same under any encoding that a server may declare.
    return document.encode("ascii", "xmlcharrefreplace")


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text("ascii")
