import base64
import json
import subprocess
import sys
from html.parser import HTMLParser

import neuroreel
from tests.library.cases import TRAIN
from tests.service import environment

MARKUP = "<script>alert(1)</script>"
CELL = f"""
import neuroreel

rows = "".join(f"{{i % 7}},{{i % 5}},word{{i % 9}},{{'ab'[i % 7 > 3]}}\\n" for i in range(40))
run = neuroreel.run({{
    "kind": "mlp.train",
    "dataset": {{"upload": f"x,y,{MARKUP},label\\n{{rows}}".encode(), "label": "label"}},
    "view": {{"title": {MARKUP!r}, "width": 320, "height": 240, "frames_per_move": 2}},
    "outputs": ["loss.svg", "stages.png", "warp.mp4", "warp.gif", "boundary.pdf"],
}})
run.save("out")
run
"""


class Output(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.pictures, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if source := dict(attributes).get("src"):
            media_type, data = source.removeprefix("data:").split(";base64,")
            self.pictures.append((tag, media_type, base64.b64decode(data)))

    def handle_data(self, data):
        self.text += data


def test_a_notebook_holds_every_picture_and_shows_a_users_text_as_text(tmp_path):
    cell = {"cell_type": "code", "id": "a", "source": CELL, "metadata": {}}
    cell |= {"outputs": [], "execution_count": None}
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": [cell]}
    (tmp_path / "lecture.ipynb").write_text(json.dumps(notebook))
    # Empty folders, so that no kernel or setting of the user's own is picked up.
    folders = ("JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR", "IPYTHONDIR")

    subprocess.run(
        [sys.executable, "-m", "nbconvert", "--execute", "--inplace", "lecture.ipynb"],
        cwd=tmp_path,
        env=environment({name: str(tmp_path / name) for name in folders}),
        check=True,
    )

    outputs = json.loads((tmp_path / "lecture.ipynb").read_text())["cells"][0]["outputs"]
    # A first run also prints that it is compiling.
    [output] = [each for each in outputs if each["output_type"] != "stream"]
    shown = Output("".join(output["data"]["text/html"]))
    assert shown.pictures == [
        ("img", "image/gif", (tmp_path / "out/warp.gif").read_bytes()),
        ("video", "video/mp4", (tmp_path / "out/warp.mp4").read_bytes()),
        ("img", "image/png", (tmp_path / "out/stages.png").read_bytes()),
        ("img", "image/svg+xml", (tmp_path / "out/loss.svg").read_bytes()),
    ]
    assert shown.tags == {"div", "img", "video"}
    assert MARKUP in shown.text


def test_a_run_with_no_picture_shows_its_artifacts_names():
    run = neuroreel.run(TRAIN)
    assert run._repr_html_() is None
    assert repr(run) == "Run(kind='mlp.train', artifacts=['model.json'])"
