"""A timeline as numbers that a browser only has to multiply and blend."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.estimates.warp import FADE_FRAMES, FINAL_PAUSE, pause_frames
from neuroreel_engine.figures.explorer.packing import packed
from neuroreel_engine.figures.warp.animation import caption_at
from neuroreel_engine.figures.warp.captions import Caption
from neuroreel_engine.figures.warp.timeline import Keyframe, Moment, Timeline
from neuroreel_engine.figures.warp.warp import Warp

# Positions are rounded to a step, in pixels. With the finest, the farthest still fit in 32 bits.
STEP, FINEST_STEP = 1 / 8, 1 / 2048


def describe_timeline(warp: Warp, timeline: Timeline) -> dict[str, Any]:
    """At a keyframe, a point lies at [its start, its end, 1] @ the keyframe's `matrix`.

    `start` and `end` are indices into `positions`, which begins with those of the stages.
    """
    framed, captions = timeline.warp, dict[Caption, int]()
    positions, starts = _positions(timeline)
    path = lru_cache(maxsize=1)(lambda index: timeline.moves[index].path())
    keyframes, gains, beat, rests = [], np.ones(len(positions)), 0, {}
    for keyframe, regions in _with_closing(warp, timeline):
        moment, (index, time, azimuth, beats) = timeline.moment(keyframe, path), keyframe
        start, matrix = index if time is None else starts[index], _matrix(timeline, moment)
        gains[start] = max(gains[start], np.abs(matrix[: matrix.shape[1]]).max())
        progress = 1 if time is None else float(time)
        # A flat stage faces the viewer, so the move to it undoes the user's turn.
        turns = 1 if azimuth is not None else (1 - progress) * framed.stages[index - 1].rotates
        keyframes.append(
            {
                "beat": beat,
                "stage": index,
                "progress": round(progress, 4),
                "start": start,
                "end": index,
                "matrix": [float(f"{value:.6g}") + 0 for value in matrix.T.ravel()],
                "caption": captions.setdefault(caption_at(warp, framed, keyframe), len(captions)),
                "regions": round(regions, 2),
                "turns": round(turns, 4),
                "turnedZoom": _turned_zoom(timeline, moment) if turns else 1,
            }
        )
        if progress == 1 and (index not in rests or regions):
            rests[index] = beat
        beat += beats
    # A move that stretches its start would stretch the rounding errors too.
    steps = (STEP / 2 ** np.floor(np.log2(gains))).clip(FINEST_STEP).tolist()
    return {
        "positions": [*map(packed, positions, steps)],
        "keyframes": keyframes,
        "beats": beat,
        "rests": [rests[index] for index in range(len(framed.stages))],
        "captions": [*map(_caption, captions)],
    }


def _positions(timeline: Timeline) -> tuple[list[Floats], dict[int, int]]:
    """Return the positions of the stages and of any other starts, and where each move starts."""
    positions, starts = [stage.positions for stage in timeline.warp.stages], {}
    for index, move in timeline.moves.items():
        starts[index] = index - 1
        if not np.array_equal(move.start, positions[index - 1]):
            starts[index] = len(positions)
            positions.append(move.start)
    return positions, starts


def _with_closing(warp: Warp, timeline: Timeline) -> list[tuple[Keyframe, float]]:
    """Add the last pause, and say how strongly the regions show at each keyframe."""
    view, stages, closing = warp.view, timeline.warp.stages, timeline.closing
    shares = np.linspace(0, 1, FADE_FRAMES + 1).tolist() if stages[-1].regions else [0]
    hold = view.hold_frames or pause_frames(FINAL_PAUSE, view.frames_per_move)
    return [
        *((keyframe, 0) for keyframe in timeline.keyframes),
        *((closing, share) for share in shares[:-1]),
        (closing._replace(beats=hold), shares[-1]),
    ]


def _matrix(timeline: Timeline, moment: Moment) -> Floats:
    """Moving, rotating and zooming are all affine, so a few points tell what they do to any."""
    (index, time, azimuth, _), dimensions = moment.keyframe, moment.positions.shape[1]
    units: Floats = np.eye(2 * dimensions + 1, 2 * dimensions)  # The last row is the origin.
    start, points = units[:, :dimensions], units[:, dimensions:]
    if time is not None:
        points = replace(timeline.moves[index], start=start, end=points).path()(time)
    points = moment.zoom(replace(timeline.warp, room=None).seen(points, azimuth)[0])
    return np.vstack([points[:-1] - points[-1], points[-1]])


def _turned_zoom(timeline: Timeline, moment: Moment) -> float:
    """Return the zoom that keeps the rows in view from every side."""
    if (room := timeline.warp.room) is None:
        return 1
    reach = np.linalg.norm(moment.positions[: timeline.warp.n_rows], axis=1).max()
    return round(float(room.min() / max(reach, room.min())), 4)


def _caption(caption: Caption) -> dict[str, Any]:
    title = f"{caption.name}: {caption.score.words()}" if caption.score else caption.title
    return {
        "title": title,
        "detail": caption.detail,
        "depth": caption.depth,
        "marksWires": caption.marks_wires,
    }
