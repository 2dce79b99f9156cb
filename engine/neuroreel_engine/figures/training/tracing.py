"""From logits on a lattice to each pixel's class, and the lines between the classes."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Singles = NDArray[np.float32]
AROUND = np.array([(0, 0), (0, 1), (1, 1), (1, 0), (0, 0)])  # A cell's corners, as (row, column).


@njit(cache=True, nogil=True)
def winners_of(logits: Singles) -> NDArray[np.intp]:
    """Return `logits.argmax(axis=2)`, which NumPy is slow to find along so short an axis."""
    winners = np.zeros(logits.shape[:2], np.intp)
    for row in range(logits.shape[0]):
        for column in range(logits.shape[1]):
            for label in range(1, logits.shape[2]):
                if logits[row, column, label] > logits[row, column, winners[row, column]]:
                    winners[row, column] = label
    return winners


@njit(cache=True, nogil=True)
def classes_of_pixels(
    logits: Singles, winners: NDArray[np.intp], width: int, height: int
) -> NDArray[np.uint16]:
    """Return the winner at each pixel's center, of logits blended between the lattice's points.

    `logits` is (rows, columns, n_classes), with its outer points on the picture's edges.
    """
    n_down, n_across = winners.shape[0] - 1, winners.shape[1] - 1
    classes = np.empty((height, width), np.uint16)
    starts = np.ceil(np.arange(n_across + 1) * width / n_across - 0.5).astype(np.intp)
    for row in range(n_down):
        top = int(np.ceil(row * height / n_down - 0.5))
        bottom = int(np.ceil((row + 1) * height / n_down - 0.5))
        if top == bottom:
            continue
        # Most cells have one class, so copy one line of pixels down, and then mend the others.
        for column in range(n_across):
            for x in range(starts[column], starts[column + 1]):
                classes[np.uintp(top), np.uintp(x)] = winners[row, column]
        for y in range(top + 1, bottom):
            for x in range(width):
                classes[np.uintp(y), np.uintp(x)] = classes[np.uintp(top), np.uintp(x)]
        for column in range(n_across):
            left, right = starts[column], starts[column + 1]
            first = winners[row, column]
            corners = (
                first,
                winners[row, column + 1],
                winners[row + 1, column],
                winners[row + 1, column + 1],
            )
            if corners == (first, first, first, first):
                continue
            for y in range(top, bottom):
                down = (y + 0.5) * n_down / height - row
                for x in range(left, right):
                    across, best = (x + 0.5) * n_across / width - column, -np.inf
                    for label in corners:
                        a, b = logits[row, column, label], logits[row, column + 1, label]
                        c, d = logits[row + 1, column, label], logits[row + 1, column + 1, label]
                        logit = (a + (b - a) * across) * (1 - down) + (c + (d - c) * across) * down
                        if logit > best:
                            classes[y, x], best = label, logit
    return classes


@njit(cache=True, nogil=True)
def boundaries(logits: Singles, winners: NDArray[np.intp]) -> Singles:
    """Return pieces of line as (column, row) on the lattice, with a row of NaN after each.

    This is marching squares for any number of classes: where more than two sides of a cell are
    crossed, the lines meet between the crossings.
    """
    n_down, n_across = winners.shape[0] - 1, winners.shape[1] - 1
    n_crossed = (winners[1:] != winners[:-1]).sum() + (winners[:, 1:] != winners[:, :-1]).sum()
    pieces, n_pieces = np.full((2 * n_crossed, 3, 2), np.nan, np.float32), 0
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
    return pieces[:n_pieces].reshape(-1, 2)
