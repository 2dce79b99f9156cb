"""A user's text in a message or a label keeps its meaning, and cannot steer what shows it."""

import pytest

from neuroreel_engine.phrases import printable


@pytest.mark.parametrize("text", ["می\u200cخواهم", "👩\u200d🔬", "10\u202fkg", "\U0001fae9"])
def test_joiners_spaces_and_new_emoji_are_kept(text):
    assert printable(text) == text


@pytest.mark.parametrize("control", ["\x1b", "\n", "\x9b", "\u2028", "\u202e", "\ud800"])
def test_controls_become_spaces(control):
    assert printable(f"a{control}b") == "a b"
