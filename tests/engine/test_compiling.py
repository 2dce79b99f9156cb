"""Kernels are compiled again when, and only when, something that they may hold has changed."""

import shutil

import pytest

from neuroreel_engine.compiling import ENGINE, kernel_sources


@pytest.mark.parametrize(
    ("file", "matters"),
    [
        ("mlp/compiled/backprop.py", True),
        ("mlp/activations.py", True),  # The trainer compiles it, and it never names Numba.
        ("mlp/compiled/approximations.py", True),  # Two imports away from the trainer.
        ("drawing/palette.py", True),  # Its constants are compiled in.
        ("jobs/mlp/notes.py", False),
    ],
)
def test_the_cache_follows_what_kernels_import(tmp_path, file, matters):
    engine = shutil.copytree(ENGINE, tmp_path / "engine", ignore=shutil.ignore_patterns("fonts"))
    before = kernel_sources(engine)
    with (engine / file).open("a") as source:
        source.write("CHANGED = True\n")
    assert (kernel_sources(engine) != before) == matters
