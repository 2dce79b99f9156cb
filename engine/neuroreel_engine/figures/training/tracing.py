"""From logits on a lattice to each pixel's class, and the lines between the classes."""

from functools import lru_cache

import numpy as np
from numba import njit
from numpy.typing import NDArray

from neuroreel_engine.arrays import Indices, Singles

Classes = NDArray[np.uint16]
AROUND = np.array([(0, 0), (0, 1), (1, 1), (1, 0), (0, 0)])  # A cell's corners, as (row, column).


def winners_of(logits: Singles) -> Classes:
    """Return `logits.argmax(axis=2)`, which NumPy is slow to find along so short an axis."""
    _find_winners(logits, winners := np.zeros(logits.shape[:2], np.uint16))
    return winners


def classes_of_pixels(logits: Singles, winners: Classes, width: int, height: int) -> Classes:
    """Return the winner at each pixel's center, of logits blended between the lattice's points.

    `logits` is (rows, columns, n_classes), with its outer points on the picture's edges.
    """
    classes, (rows, columns) = np.empty((height, width), np.uint16), winners.shape
    _fill_cells(
        logits, winners, _first_pixels(columns, width), _first_pixels(rows, height), classes
    )
    return classes


def boundaries(logits: Singles, winners: Classes) -> Singles:
    """Return pieces of line as (column, row) on the lattice, with a row of NaN after each.

    This is marching squares for any number of classes: where more than two sides of a cell are
    crossed, the lines meet between the crossings.
    """
    changes = winners[1:] != winners[:-1], winners[:, 1:] != winners[:, :-1]
    pieces = np.full((2 * sum(map(np.count_nonzero, changes)), 3, 2), np.nan, np.float32)
    return pieces[: _march(logits, winners, pieces)].reshape(-1, 2)


@lru_cache(maxsize=8)
def _first_pixels(n_points: int, n_pixels: int) -> Indices:
    """Return the first pixel whose center lies past each of the lattice's points."""
    return np.ceil(np.arange(n_points) * n_pixels / (n_points - 1) - 0.5).astype(np.intp)


@njit(cache=True, nogil=True)
def _find_winners(logits: Singles, winners: Classes) -> None:
    for row in range(logits.shape[0]):
        for column in range(logits.shape[1]):
            for label in range(1, logits.shape[2]):
                if logits[row, column, label] > logits[row, column, winners[row, column]]:
                    winners[row, column] = label


@njit(cache=True, nogil=True)
def _fill_cells(
    logits: Singles, winners: Classes, lefts: Indices, tops: Indices, classes: Classes
) -> None:
    (height, width), n_down, n_across = classes.shape, len(tops) - 1, len(lefts) - 1
    for row in range(n_down):
        top, bottom = tops[row], tops[row + 1]
        if top == bottom:
            continue
        # Most cells have one class, so copy one line of pixels down, and then mend the others.
        for column in range(n_across):
            for x in range(lefts[column], lefts[column + 1]):
                classes[np.uintp(top), np.uintp(x)] = winners[row, column]
        for y in range(top + 1, bottom):
            for x in range(width):
                classes[np.uintp(y), np.uintp(x)] = classes[np.uintp(top), np.uintp(x)]
        for column in range(n_across):
            above = winners[row, column], winners[row, column + 1]
            below = winners[row + 1, column], winners[row + 1, column + 1]
            if above[0] == above[1] == below[0] == below[1]:
                continue
            for y in range(top, bottom):
                down = (y + 0.5) * n_down / height - row
                for x in range(lefts[column], lefts[column + 1]):
                    across, best = (x + 0.5) * n_across / width - column, -np.inf
                    for label in above + below:
                        a, b = logits[row, column, label], logits[row, column + 1, label]
                        c, d = logits[row + 1, column, label], logits[row + 1, column + 1, label]
                        logit = (a + (b - a) * across) * (1 - down) + (c + (d - c) * across) * down
                        if logit > best:
                            classes[y, x], best = label, logit


@njit(cache=True, nogil=True)
def _march(logits: Singles, winners: Classes, pieces: Singles) -> int:
    """Fill in the two ends of each piece, and return how many pieces there are."""
    n_down, n_across, n_pieces = winners.shape[0] - 1, winners.shape[1] - 1, 0
    for row in range(n_down):
        for column in range(n_across):
            first, below = winners[row, column], winners[row + 1, column]
            if first == below == winners[row, column + 1] == winners[row + 1, column + 1]:
                continue
            start, sum_x, sum_y = n_pieces, 0.0, 0.0
            for side in range(4):
                y0, x0 = row + AROUND[side, 0], column + AROUND[side, 1]
                y1, x1 = row + AROUND[side + 1, 0], column + AROUND[side + 1, 1]
                here, there = winners[y0, x0], winners[y1, x1]
                if here != there:
                    lead = logits[y0, x0, here] - logits[y0, x0, there]
                    lag = logits[y1, x1, there] - logits[y1, x1, here]
                    share = lead / (lead + lag) if lead + lag > 0 else 0.5
                    x, y = x0 + share * (x1 - x0), y0 + share * (y1 - y0)
                    pieces[n_pieces, 0, 0], pieces[n_pieces, 0, 1] = x, y
                    n_pieces, sum_x, sum_y = n_pieces + 1, sum_x + x, sum_y + y
            count = n_pieces - start
            if count == 2:
                n_pieces, count = n_pieces - 1, 1
                sum_x, sum_y = pieces[n_pieces, 0, 0], pieces[n_pieces, 0, 1]
            for piece in range(start, n_pieces):
                pieces[piece, 1, 0], pieces[piece, 1, 1] = sum_x / count, sum_y / count
    return n_pieces
