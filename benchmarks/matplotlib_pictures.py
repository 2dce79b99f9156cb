"""The warp studio's pictures as a practised user would make them with matplotlib and Pillow.

They are plainer than ours, with no captions or fades. The animation and the strip are handed
every pose ready-made, so only our side pays for projecting, framing and moving.
"""

from io import BytesIO
from zipfile import ZipFile

import av
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from neuroreel_engine.figures.warp.stages import taps


def figure_for(view):
    return FigureCanvasAgg(Figure((view.width / 100, view.height / 100), dpi=100)).figure


def saved(figure, format):
    file = BytesIO()
    options = {"pil_kwargs": {"compress_level": 2}} if format == "png" else {}
    figure.savefig(file, format=format, **options)
    return file.getvalue()


def marks_on(axes, subject, **options):
    classes = range(len(subject.model.classes))
    return [axes.plot([], [], "o", ms=4.5, mew=0, c=f"C{n}", **options)[0] for n in classes]


def place(marks, subject, points):
    for label, mark in enumerate(marks):
        mark.set_data(*points[subject.labels == label, :2].T)


def space_on(axes, journey, **options):
    """Set up the grid and the data, and return a function that poses them."""
    subject, (x, y) = journey.plot.subject, journey.plot.half
    axes.set(xlim=(-x, x), ylim=(-y, y), xticks=[], yticks=[])
    artists = [
        *axes.plot([], [], c="darkgray", lw=0.7, **options),
        *marks_on(axes, subject, **options),
    ]

    def show(pose, grid):
        artists[0].set_data(*grid.lines(pose[journey.n_points :, :2]).T)
        place(artists[1:], subject, pose[: journey.n_points])
        return artists

    return show


def blitted(figure, scenes):
    """Yield a picture for each list of artists."""
    figure.canvas.draw()
    background = figure.canvas.copy_from_bbox(figure.bbox)
    for artists in scenes:
        figure.canvas.restore_region(background)
        for artist in artists:
            figure.draw_artist(artist)
        yield Image.fromarray(np.asarray(figure.canvas.buffer_rgba())).convert("RGB")


def encoded(pictures, beats, format):
    file, durations = BytesIO(), [40 * count for count in beats]
    if format == "gif":
        palette = (first := next(pictures)).quantize(32)
        rest = (picture.quantize(palette=palette, dither=0) for picture in pictures)
        first = first.quantize(palette=palette, dither=0)
        first.save(
            file, "GIF", save_all=True, append_images=rest, duration=durations, optimize=False
        )
    elif format == "webp":
        options = {"lossless": True, "method": 0, "quality": 0, "duration": durations}
        next(pictures).save(file, "WEBP", save_all=True, append_images=pictures, **options)
    elif format == "zip":
        with ZipFile(file, "w") as archive:
            for number, picture in enumerate(pictures):
                with archive.open(f"{number}.png", "w") as member:
                    picture.save(member, "PNG", compress_level=1)
    else:
        with av.open(file, "w", format="mp4") as container:
            options = {"preset": "superfast", "crf": "18", "threads": "1"}
            stream = container.add_stream("libx264", 25, options)
            for picture, count in zip(pictures, beats, strict=True):
                if not stream.codec_context.is_open:
                    stream.width, stream.height = picture.size
                frame = av.VideoFrame.from_ndarray(np.asarray(picture)).reformat(format="yuv420p")
                for _ in range(count):
                    frame.pts = None
                    container.mux(stream.encode(frame))
            container.mux(stream.encode())
    return file.getvalue()


def warp(journey, shots, format):
    figure = figure_for(journey.plot.subject.view)
    show = space_on(figure.add_axes((0.02, 0.08, 0.96, 0.8)), journey, animated=True)
    scenes = (show(shot.pose, journey.grid) for shot in shots)
    return encoded(blitted(figure, scenes), [shot.beats for shot in shots], format)


def stages(journey, format):
    figure = figure_for(journey.plot.subject.view)
    panels = figure.subplots(2, (len(journey.stages) + 1) // 2).flat
    for axes, stage, pose in zip(panels, journey.stages, journey.poses, strict=False):
        space_on(axes, journey)(pose, journey.grid)
        axes.set_title(stage.step, y=1)
    return saved(figure, format)


def inputs_over(side):
    axis = np.linspace(-1, 1, side)
    return axis, np.stack(np.meshgrid(axis, axis), -1).reshape(-1, 2)


def regions_on(axes, model, side, **options):
    axis, inputs = inputs_over(side)
    lead = np.diff(model.logits(inputs)).reshape(side, side)
    return [
        axes.contourf(axis, axis, lead, [-1e9, 0, 1e9], colors=["bisque", "lightblue"], **options),
        axes.contour(axis, axis, lead, [0], colors="black", **options),
    ]


def boundary(subject, format):
    figure = figure_for(subject.view)
    axes = figure.add_subplot()
    regions_on(axes, subject.model, 200)
    place(marks_on(axes, subject), subject, subject.points)
    return saved(figure, format)


def units(subject, format):
    figure, side = figure_for(subject.view), 56
    values = np.hstack(list(taps(subject.model, inputs_over(side)[1]))[2::2])
    mosaic = values.reshape(side, side, -1, 8).transpose(2, 0, 3, 1).reshape(-1, 8 * side)
    figure.add_subplot(xticks=[], yticks=[]).imshow(mosaic, "PRGn", interpolation="nearest")
    return saved(figure, format)


def loss(subject, history, format):
    figure = figure_for(subject.view)
    above, below = figure.subplots(2)
    above.semilogy(history.steps, history.loss)
    below.plot(history.steps, history.accuracy)
    return saved(figure, format)


def training(journeys, history, format):
    subject = journeys[0].plot.subject
    figure = figure_for(subject.view)
    panels = figure.subplot_mosaic("hi;hi;ll")
    show = space_on(panels["h"], journeys[0], animated=True)
    marks = marks_on(panels["i"], subject, animated=True)
    place(marks, subject, subject.points)
    panels["i"].set(xlim=(-1, 1), ylim=(-1, 1))
    (curve,) = panels["l"].semilogy(history.steps, history.loss, animated=True)

    def scenes():
        for index, journey in enumerate(journeys):
            curve.set_data(history.steps[: index + 1], history.loss[: index + 1])
            regions = regions_on(panels["i"], journey.plot.subject.model, 72, animated=True)
            yield [*show(journey.poses[0], journey.grid), *regions, *marks, curve]

    return encoded(blitted(figure, scenes()), [2] * len(journeys), format)
