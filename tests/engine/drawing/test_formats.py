import shutil
import subprocess
import threading
from dataclasses import replace
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageSequence

from neuroreel_engine.drawing.formats import WRITERS
from neuroreel_engine.drawing.formats.animation import Animation, Frame

COLORS = np.random.default_rng(0).integers(0, 256, (200, 3), dtype=np.uint8)


def animation_of(frames, frame_ms=50, loop=True):
    height, width = frames[0].pixels.shape
    return Animation(iter(frames), COLORS, width, height, frame_ms, loop)


def patchy_frames(seed, count=8, shape=(37, 53)):
    """Each frame repaints a random patch, which may be empty, of the one before."""
    rng = np.random.default_rng(seed)
    frames, pixels = [], rng.integers(0, 200, shape, dtype=np.uint8)
    for _ in range(count):
        pixels = pixels.copy()
        patch = pixels[tuple(slice(*sorted(rng.integers(0, side + 1, 2))) for side in shape)]
        patch[:] = rng.integers(0, 200, patch.shape) if rng.random() < 0.7 else patch
        frames.append(Frame(pixels, int(rng.integers(1, 4))))
    return frames


def played(data):
    """Return each decoded picture with its duration."""
    with Image.open(BytesIO(data)) as animation:
        return [
            (np.array(frame.convert("RGB")), frame.info["duration"])
            for frame in ImageSequence.Iterator(animation)
        ]


def drawn(frames):
    return [COLORS[pixels] for pixels, beats in frames for _ in range(beats)]


@pytest.mark.parametrize("format", ["gif", "webp"])
@given(seed=st.integers(0, 10_000))
def test_decoding_gives_the_frames_drawn_for_as_long_as_drawn(format, seed):
    frames = patchy_frames(seed)
    shown = played(WRITERS[format](animation_of(frames)))
    beats = [picture for picture, duration in shown for _ in range(int(duration) // 50)]
    np.testing.assert_array_equal(beats, drawn(frames))


@pytest.mark.parametrize("format", ["gif", "webp"])
@given(
    seed=st.integers(0, 10_000),
    n_colors=st.sampled_from([2, 3, 17, 200]),
    longest_run=st.sampled_from([1, 9, 3000]),
    width=st.integers(1, 700),
)
def test_short_and_long_runs_decode_exactly(format, seed, n_colors, longest_run, width):
    rng = np.random.default_rng(seed)
    runs = rng.integers(1, longest_run + 1, 300 * width // longest_run + 300)
    pixels = np.resize(
        np.repeat(rng.integers(0, n_colors, len(runs), np.uint8), runs), (300, width)
    )
    frames = [Frame(pixels), Frame((pixels + 1) % n_colors)]
    data = WRITERS[format](replace(animation_of(frames), colors=COLORS[:n_colors]))
    np.testing.assert_array_equal([picture for picture, _ in played(data)], drawn(frames))


@pytest.mark.parametrize("n_colors", [1, 22, 256])
def test_a_webp_decodes_exactly_with_one_color_all_colors_or_very_rare_ones(n_colors):
    # With these counts, the best code for the rarest color is longer than the format allows.
    counts = (1.7 ** np.minimum(np.arange(n_colors)[::-1], 21 if n_colors < 256 else 0)).astype(int)
    row = np.random.default_rng(0).permutation(np.repeat(np.arange(n_colors), counts))
    pixels = np.resize(row.astype(np.uint8), (400, 401))
    colors = np.random.default_rng(1).integers(0, 256, (n_colors, 3), np.uint8)
    data = WRITERS["webp"](replace(animation_of([Frame(pixels)]), colors=colors))
    np.testing.assert_array_equal(Image.open(BytesIO(data)).convert("RGB"), colors[pixels])


def test_a_strict_decoder_finds_each_frame_ending_where_it_should():
    if not shutil.which("gifsicle"):
        pytest.skip("gifsicle is not installed")
    # Rows of every length end on every state of the table, the widening of codes included.
    noise = np.random.default_rng(0).integers(0, 100, 4100, np.uint8)
    frames = [np.where(np.arange(4100) < n, noise + n % 2 * 100, 0)[None] for n in range(4100)]
    gif = WRITERS["gif"](animation_of([Frame(pixels.astype(np.uint8)) for pixels in frames]))
    decoded = subprocess.run(["gifsicle", "--unoptimize"], input=gif, capture_output=True)
    assert (decoded.returncode, decoded.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("format", "loop", "expected"),
    [("gif", True, 0), ("gif", False, None), ("webp", True, 0), ("webp", False, 1)],
)
def test_an_animation_loops_only_when_asked(format, loop, expected):
    with Image.open(
        BytesIO(WRITERS[format](animation_of(patchy_frames(1), loop=loop)))
    ) as animation:
        assert animation.info.get("loop") == expected


def test_a_gif_keeps_its_length_when_frames_are_not_whole_hundredths():
    frames = [Frame(np.full((4, 4), index, np.uint8)) for index in range(100)]
    assert sum(ms for _, ms in played(WRITERS["gif"](animation_of(frames, frame_ms=33)))) == 3300


def test_a_hold_longer_than_one_gif_delay_is_split():
    frames = [Frame(np.zeros((4, 4), np.uint8), beats=100)]
    assert (
        sum(ms for _, ms in played(WRITERS["gif"](animation_of(frames, frame_ms=10_000)))) == 10**6
    )


def test_a_zip_holds_one_png_for_each_beat():
    frames = patchy_frames(2)
    archive = ZipFile(BytesIO(WRITERS["zip"](animation_of(frames))))
    pictures = [
        np.array(Image.open(BytesIO(archive.read(name))).convert("RGB"))
        for name in sorted(archive.namelist())
    ]
    np.testing.assert_array_equal(pictures, drawn(frames))


def test_an_mp4_of_odd_size_plays_the_right_colors_at_the_right_rate():
    av = pytest.importorskip("av", reason="the video extra is not installed")
    frames = [Frame(np.full((37, 53), index, np.uint8), beats=2) for index in range(10)]
    with av.open(BytesIO(WRITERS["mp4"](animation_of(frames)))) as video:
        pictures = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
        assert video.duration == 1_000_000
    assert np.shape(pictures) == (20, 38, 54, 3)
    assert np.abs(np.array(pictures, int)[:, :37, :53] - drawn(frames)).max() <= 5


def test_an_mp4_has_its_index_before_its_frames():
    pytest.importorskip("av", reason="the video extra is not installed")
    video = WRITERS["mp4"](animation_of(patchy_frames(4)))
    assert video.index(b"moov") < video.index(b"mdat")


@pytest.mark.parametrize("format", WRITERS)
def test_the_same_frames_give_the_same_bytes(format):
    if format == "mp4":
        pytest.importorskip("av", reason="the video extra is not installed")
    first, second = (WRITERS[format](animation_of(patchy_frames(3))) for _ in range(2))
    assert first == second


@pytest.mark.parametrize("format", WRITERS)
def test_a_job_that_is_stopped_between_frames_leaves_no_thread(format):
    if format == "mp4":
        pytest.importorskip("av", reason="the video extra is not installed")

    def stopped():
        yield from patchy_frames(5)
        raise InterruptedError

    before = threading.enumerate()
    with pytest.raises(InterruptedError):
        WRITERS[format](replace(animation_of(patchy_frames(5)), frames=stopped()))
    assert threading.enumerate() == before
