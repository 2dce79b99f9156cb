import shutil
import subprocess
from io import BytesIO

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image
from pydantic import ValidationError

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.chart import Axis, Chart
from neuroreel_engine.drawing.formats.animation import as_image
from neuroreel_engine.drawing.marks import dashed, paint_crosses
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.specs.view import View

RED, BLUE = (255, 0, 0), (0, 0, 255)
PAGE = Page(View(width=160, height=120))
places = st.tuples(st.floats(-20, 180), st.floats(-20, 140))


CLEAR_PAGE = Page(View(width=160, height=120, transparent=True))


def indexed_share(paint):
    canvas = PAGE.canvas([RED], shades=15)
    paint(canvas)
    return 1 - canvas.palette.colors[canvas.pixels][..., 1] / 255


def true_color_share(paint):
    paint(canvas := CLEAR_PAGE.canvas([RED], format="png"))
    return np.array(as_image(canvas.pixels, None))[..., 3] / 255


on_both_canvases = pytest.mark.parametrize("red_share", [indexed_share, true_color_share])


def area_within(distance, start, end):
    """Return each pixel's share that is this near a segment, by counting 12 × 12 samples."""
    x = (np.arange(1920, dtype=np.float32) + 0.5) / 12
    y = x[:1440, None]
    offset, way = x + 1j * y - complex(*start), complex(*end) - complex(*start)
    along = np.clip((offset * way.conjugate()).real / (abs(way) ** 2 + 1e-12), 0, 1)
    return (abs(offset - along * way) <= distance).reshape(120, 12, 160, 12).mean(axis=(1, 3))


@on_both_canvases
@given(center=places, radius=st.floats(1.5, 9))
def test_a_dot_covers_each_pixel_as_a_true_disc_does(red_share, center, radius):
    painted = red_share(lambda canvas: canvas.dots([center], [RED], radius))
    assert np.abs(painted - area_within(radius, center, center)).max() < 0.3


@on_both_canvases
@given(start=places, end=places, width=st.floats(2, 6))
def test_a_line_covers_each_pixel_as_a_true_stroke_does(red_share, start, end, width):
    painted = red_share(lambda canvas: canvas.lines([start, end], RED, width))
    assert np.abs(painted - area_within(width / 2, start, end)).max() < 0.25


@on_both_canvases
@pytest.mark.parametrize("width", [1, 2, 5])
@pytest.mark.parametrize("n_pieces", [7, 40, 300])
def test_the_pieces_of_a_ring_join_without_gaps_or_corners(red_share, width, n_pieces):
    corners = 80.3 + 60.6j + 45 * np.exp(2j * np.pi * np.linspace(0, 0.95, n_pieces + 1))
    painted = red_share(lambda on: on.lines(np.c_[corners.real, corners.imag], RED, width))
    y, x = np.mgrid[:120, :160] + 0.5
    offsets, ways = (x + 1j * y)[..., None] - corners[:-1], np.diff(corners)
    distances = abs(offsets - (offsets / ways).real.clip(0, 1) * ways).min(axis=2)
    assert np.abs(painted - (width / 2 + 0.5 - distances).clip(0, 1)).max() < 0.15


@on_both_canvases
@given(center=places, radius=st.floats(3, 9))
@example(center=(0, 0), radius=5.5)  # As far as a dot can be from where it is stamped.
def test_a_hollow_dot_is_a_ring(red_share, center, radius):
    painted = red_share(lambda on: on.dots([center], [RED], radius, hollow=np.array([True])))
    ring = area_within(radius, center, center) - area_within(0.6 * radius, center, center)
    assert np.abs(painted - ring).max() < 0.3


@on_both_canvases
def test_the_joints_of_a_faint_line_are_no_darker(red_share):
    line = np.linspace((10, 20), (150, 90), 300)
    assert red_share(lambda canvas: canvas.lines(line, RED, 4, opacity=0.4)).max() < 0.45


def test_dashes_follow_a_bent_line():
    painted = indexed_share(lambda on: on.lines(dashed([(10, 10), (90, 10), (90, 90)], 20), RED, 2))
    across, down = painted[10, 5:85] > 0.5, painted[5:100, 90] > 0.5
    assert [np.count_nonzero(np.diff(line) & line[1:]) for line in (across, down)] == [4, 4]


def test_painting_a_dot_again_keeps_its_edge_smooth():
    once = indexed_share(lambda canvas: canvas.dots([(30.3, 30.6)], [RED], 5))
    often = indexed_share(lambda canvas: [canvas.dots([(30.3, 30.6)], [RED], 5) for _ in range(9)])
    assert ((once > 0) & (once < 1)).sum() > 20
    np.testing.assert_array_equal(often, once)


@on_both_canvases
def test_nothing_is_painted_outside_the_clip_or_for_points_that_are_nowhere(red_share):
    wild = [(np.nan, 5), (1e30, -1e30), (np.inf, 0), (-500, 60), (500, 60), (80, 1e9), (80, 60)]

    def paint(canvas):
        clipped = canvas.clipped(Box(40, 40, 120, 80))
        clipped.lines(wild, RED, 30)
        clipped.dots(wild, [RED], 50)
        clipped.text(0, 42, "W" * 30, RED, 40)
        clipped.polygon([(0, 0), (160, 0), (0, 120)], RED)
        clipped.image(Box(-10, -10, 200, 200), np.zeros((2, 2), int), [RED])

    expected = np.zeros((120, 160))
    expected[40:80, 40:120] = 1
    np.testing.assert_array_equal(red_share(paint), expected)


def sampler(surface):
    surface.image(Box(10, 10, 70, 50), np.array([[0, 0, 1], [1, 0, 0]]), [RED, BLUE])
    surface.dots([(100, 30), (112, 30)], [RED, BLUE], 12, np.array([1, 0]))
    surface.dots([(142, 30)], [BLUE], 16, hollow=np.array([True]))
    paint_crosses(surface, [(100, 70)], BLUE, 10)
    surface.clipped(Box(0, 55, 80, 70)).lines([(10, 60), (150, 75)], BLUE, 6)
    surface.polygon([(90, 55), (150, 55), (150, 85)], RED)
    surface.text(80, 102, "Ωя閾 $x^2$", BLUE, 22, "center")


def test_a_pdf_looks_like_the_png():
    if not shutil.which("pdftoppm"):
        pytest.skip("pdftoppm is not installed")
    png, pdf = (PAGE.figure(format, sampler, [RED, BLUE]) for format in ("png", "pdf"))
    printed = subprocess.run(["pdftoppm", "-r", "96", "-png"], input=pdf, capture_output=True)
    ours, theirs = (
        np.array(Image.open(BytesIO(data)).convert("RGB").reduce(8), int)
        for data in (png, printed.stdout)
    )
    assert np.abs(ours - theirs).max() < 64


@pytest.mark.parametrize("format", ["png", "pdf"])
def test_a_transparent_figure_has_no_halo_of_the_themes_background(format):
    data = CLEAR_PAGE.figure(format, lambda on: on.dots([(50.3, 50.6)], [RED], 20), [RED])
    if format == "pdf":
        if not shutil.which("pdftocairo"):
            pytest.skip("pdftocairo is not installed")
        command = ["pdftocairo", "-r", "96", "-png", "-transp", "-singlefile", "-", "-"]
        data = subprocess.run(command, input=data, capture_output=True).stdout
    pixels = np.array(Image.open(BytesIO(data)))
    alpha = pixels[..., 3] / 255
    assert alpha.sum() == pytest.approx(np.pi * 20**2, rel=0.02)
    assert ((alpha > 0) & (alpha < 1)).sum() > 80
    assert (pixels[alpha > 0, :3] == RED).all()


def test_a_transparent_figure_on_the_background_is_the_opaque_one():
    clear, opaque = (
        Image.open(BytesIO(page.figure("png", sampler, [RED, BLUE]))).convert("RGBA")
        for page in (CLEAR_PAGE, PAGE)
    )
    placed = Image.alpha_composite(Image.new("RGBA", clear.size, "white"), clear)
    assert np.abs(np.array(placed, int) - np.array(opaque)).mean() < 0.5


@pytest.mark.parametrize("format", ["png", "svg", "pdf"])
def test_a_figure_gives_the_same_bytes_each_time(format):
    assert PAGE.figure(format, sampler, [RED, BLUE]) == PAGE.figure(format, sampler, [RED, BLUE])


@pytest.mark.parametrize(
    ("axis", "labels"),
    [
        (Axis(-1.5, 1.5), ["−1", "0", "1"]),
        (Axis(0, 2, whole=True), ["0", "1", "2"]),
        (Axis(2e-6, 0.9, log=True), ["0.0001", "0.01"]),
        (Axis(0.04, 0.7, log=True), ["0.05", "0.1", "0.2", "0.5"]),
        (Axis(0, 1e-323), ["0"]),
        (Axis(0, 1, percent=True), ["0%", "50%", "100%"]),
        (Axis(2900, 6100), ["3,000", "4,000", "5,000", "6,000"]),
    ],
)
def test_ticks_fall_on_round_numbers(axis, labels):
    assert list(axis.ticks(4).values()) == labels


@pytest.mark.parametrize("color", ["rgb(300, 0, 0)", "rgb(200%, 0%, 0%)", "hsl(0, 300%, 20%)"])
def test_a_color_out_of_range_is_refused(color):
    with pytest.raises(ValidationError, match="out of range"):
        View(colors=[color])


@pytest.mark.parametrize(
    ("own", "second"), [("#0072b2", (230, 97, 0)), ("blue", (230, 97, 0)), ("red", (0, 114, 178))]
)
def test_the_theme_fills_in_with_colors_unlike_the_users(own, second):
    theme = Page(View(colors=[own])).theme
    assert theme.color(1) == second
    assert len({theme.color(index) for index in range(20)}) == 20


def test_a_legend_of_two_rows_shares_its_entries_between_them():
    page = Page(View())
    canvas = page.canvas([RED])
    page.heading(canvas, legend=[(str(number), RED) for number in range(21)])
    rows, _ = np.nonzero(canvas.pixels == canvas.palette.index(RED))
    assert np.ptp(rows) > page.small
    assert np.mean(rows < (rows.min() + rows.max()) / 2) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize(
    ("y", "height"),
    [
        (Axis(-0.02, 1.02, percent=True), 45),
        (Axis(-17, -3), 55),
        (Axis(0.02, 0.7, log=True), 70),
        (Axis(0.003, 1.3, log=True), 55),
    ],
)
def test_a_short_chart_has_two_ticks_to_give_it_a_scale(y, height):
    canvas = PAGE.canvas()
    Chart.paint(canvas, PAGE, Box(0, 0, 160, height), Axis(0, 1, bare=True), y)
    rules = canvas.pixels[:, 100] == canvas.palette.index(PAGE.theme.faint)
    written = (canvas.pixels[:, :25] != canvas.palette.index(PAGE.theme.background)).any(axis=1)
    assert np.count_nonzero(np.diff(written, prepend=False) & written) >= 2
    assert rules.any()


def test_a_narrow_axis_has_two_ticks_to_give_it_a_scale():
    assert list(Axis(-1.1, 1.1).ticks_across(270, 26).values()) == ["−1", "0", "1"]


def test_years_have_no_comma():
    assert list(Axis(1978, 2025).ticks(3).values()) == ["1980", "2000", "2020"]
    assert list(Axis(0, 2025).ticks(3).values()) == ["0", "1,000", "2,000"]


def test_a_very_short_chart_still_marks_one_value():
    canvas, loss = PAGE.canvas(), Axis(0.002, 0.9, log=True)
    chart = Chart.paint(canvas, PAGE, Box(0, 0, 160, 38), Axis(0, 1, bare=True), loss)
    assert canvas.pixels[:, : chart.box.left].any()


@given(st.lists(st.tuples(st.floats(-40, 140), st.floats(-40, 140)), min_size=3, max_size=3))
def test_a_polygon_covers_each_pixel_by_the_share_that_lies_inside(corners):
    painted = indexed_share(lambda canvas: canvas.polygon(corners, RED))
    height, width = painted.shape
    samples = (np.mgrid[: 4 * width, : 4 * height].T + 0.5) / 4
    sides = [
        (x1 - x0) * (samples[..., 1] - y0) - (y1 - y0) * (samples[..., 0] - x0)
        for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, 1, axis=0), strict=True)
    ]
    inside = (np.min(sides, axis=0) > 0) | (np.max(sides, axis=0) < 0)
    assert np.abs(painted - inside.reshape(height, 4, width, 4).mean(axis=(1, 3))).max() < 0.35
