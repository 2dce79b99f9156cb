"""The warp studio's pictures as a practised user would make them with matplotlib and Pillow.

They are plainer than ours, with no captions or fades. The warp and the stages are handed
every position ready-made, so only our side pays for projecting, framing and moving.
"""

from io import BytesIO
from zipfile import ZipFile

import av
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from neuroreel_engine.jobs.mlp.pictures.activations import forward


def figure_for(view):
    return FigureCanvasAgg(Figure((view.width / 100, view.height / 100), dpi=100)).figure


def saved(figure, format):
    file = BytesIO()
    options = {"pil_kwargs": {"compress_level": 2}} if format == "png" else {}
    figure.savefig(file, format=format, **options)
    return file.getvalue()


def marks_on(axes, dots, **options):
    classes = range(len(dots.classes))
    return [axes.plot([], [], "o", ms=4.5, mew=0, c=f"C{n}", **options)[0] for n in classes]


def place(marks, dots, points):
    for label, mark in enumerate(marks):
        mark.set_data(*points[dots.labels == label, :2].T)


def space_on(axes, plot, **options):
    """Set up the grid and the data, and return a function that places them."""
    dots, n_rows, (x, y) = plot.dots, len(plot.dots.labels), plot.half_size
    axes.set(xlim=(-x, x), ylim=(-y, y), xticks=[], yticks=[])
    artists = [
        *axes.plot([], [], c="darkgray", lw=0.7, **options),
        *marks_on(axes, dots, **options),
    ]

    def show(positions, grid):
        artists[0].set_data(*grid.lines(positions[n_rows:, :2]).T)
        place(artists[1:], dots, positions[:n_rows])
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
            options = {"preset": "ultrafast", "qp": "19"}  # as ours, and on every core
            stream = container.add_stream("libx264", 25, options)
            stream.thread_type = "FRAME"
            for picture, count in zip(pictures, beats, strict=True):
                if not stream.codec_context.is_open:
                    stream.width, stream.height = picture.size
                frame = av.VideoFrame.from_ndarray(np.asarray(picture)).reformat(format="yuv420p")
                for _ in range(count):
                    frame.pts = None
                    container.mux(stream.encode(frame))
            container.mux(stream.encode())
    return file.getvalue()


def warp(pictures, plot, grid, frames, format):
    figure = figure_for(pictures.view)
    show = space_on(figure.add_axes((0.02, 0.08, 0.96, 0.8)), plot, animated=True)
    scenes = (show(positions, grid) for positions, _ in frames)
    return encoded(blitted(figure, scenes), [beats for _, beats in frames], format)


def stages(pictures, plot, framed, format):
    figure = figure_for(pictures.view)
    panels = figure.subplots(2, (len(framed.stages) + 1) // 2).flat
    for axes, stage in zip(panels, framed.stages, strict=False):
        space_on(axes, plot)(stage.positions, framed.grid)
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


def boundary(pictures, format):
    figure = figure_for(pictures.view)
    axes = figure.add_subplot()
    regions_on(axes, pictures.model, 200)
    place(marks_on(axes, pictures.dots), pictures.dots, pictures.inputs)
    return saved(figure, format)


def units(pictures, format):
    figure, side = figure_for(pictures.view), 56
    values = np.hstack(list(forward(pictures.model, inputs_over(side)[1]))[2::2])
    mosaic = values.reshape(side, side, -1, 8).transpose(2, 0, 3, 1).reshape(-1, 8 * side)
    figure.add_subplot(xticks=[], yticks=[]).imshow(mosaic, "PRGn", interpolation="nearest")
    return saved(figure, format)


def loss(pictures, format):
    history = pictures.history
    figure = figure_for(pictures.view)
    above, below = figure.subplots(2)
    above.semilogy(history.steps, history.loss)
    below.plot(history.steps, history.quality)
    return saved(figure, format)


def training(pictures, plot, checkpoints, format):
    history = pictures.history
    figure = figure_for(pictures.view)
    panels = figure.subplot_mosaic("hi;hi;ll")
    show = space_on(panels["h"], plot, animated=True)
    marks = marks_on(panels["i"], pictures.dots, animated=True)
    place(marks, pictures.dots, pictures.inputs)
    panels["i"].set(xlim=(-1, 1), ylim=(-1, 1))
    (curve,) = panels["l"].semilogy(history.steps, history.loss, animated=True)

    def scenes():
        for index, framed in enumerate(checkpoints):
            curve.set_data(history.steps[: index + 1], history.loss[: index + 1])
            regions = regions_on(panels["i"], history.snapshots[index], 72, animated=True)
            yield [*show(framed.stages[0].positions, framed.grid), *regions, *marks, curve]

    return encoded(blitted(figure, scenes()), [2] * len(checkpoints), format)
