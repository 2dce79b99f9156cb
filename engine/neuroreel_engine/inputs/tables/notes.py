"""What a result says about the columns and the classes that were taken from a table."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from neuroreel_engine.arrays import Indices
from neuroreel_engine.inputs.spelling import fold
from neuroreel_engine.inputs.tables.columns import Column
from neuroreel_engine.inputs.tables.contents import contents
from neuroreel_engine.inputs.tables.reader import UnlabeledTable
from neuroreel_engine.inputs.tables.table import Table
from neuroreel_engine.phrases import quote_all

_LEFT_OUT = {
    "words": 'words. To learn from them too, name them and the other columns in "features"',
    "ids": "ids or row numbers",
    "split": "it only marks the rows for training or testing",
    "codes": "names, codes or dates",
    "gaps": "mostly gaps",
    "numbers": "part of the same one-hot label",
}


def on_matching(table: Table, wanted: Sequence[str | int], columns: list[Column]) -> list[str]:
    """Say which columns became a model's inputs, unless they are exactly those asked for."""
    names = table.names(columns)
    pairs = zip(wanted, names, strict=False)
    if wanted and all(isinstance(each, int) or fold(each) == fold(name) for each, name in pairs):
        return []
    return [f"Took {quote_all(names)} as the model's inputs, in that order."]


def on_classes(classes: list[str], labels: Indices) -> list[str]:
    sizes = np.bincount(labels)
    notes = ['"NA" is a class here, not a gap.'] if "NA" in classes else []
    spellings = Counter(map(fold, classes))
    if alike := [name for name in classes if spellings[fold(name)] > 1]:
        notes.append(f"{quote_all(alike)} are spelled differently, so they are separate classes.")
    if lone := [name for name, size in zip(classes, sizes, strict=False) if size == 1]:
        notes.append(f"Classes with only one row: {quote_all(lone)}.")
    return notes


def on_features(read: UnlabeledTable, labels: Indices) -> list[str]:
    """Name the features that have one value in each class: they are constant, or the label."""
    examples = np.empty(labels.max() + 1, np.intp)
    examples[labels[::-1]] = np.arange(len(labels))[::-1]
    by_class = read.points[examples]
    may_be = (read.points[:64] == by_class[labels[:64]]).all(axis=0).tolist()  # for speed
    constant, recoded, stop = [], [], 0
    for name in read.features:
        start, stop = stop, stop + len(read.categories.get(name, [name]))
        part = np.s_[:, start:stop]
        if all(may_be[start:stop]) and (read.points[part] == by_class[part][labels]).all():
            if (by_class[part] == by_class[part][0]).all():
                constant.append(name)
            elif len(labels) >= 2 * len(examples):
                recoded.append(name)
    notes = [f"Every row has the same value for {quote_all(constant)}."] if constant else []
    if recoded:
        notes.append(
            f"Each class has just one value for {quote_all(recoded)}, which gives the label away. "
            'If that only recodes the label, set "features" without it.'
        )
    return notes


def on_unused(table: Table, used: set[Column]) -> list[str]:
    held = {each.name: contents(each, table) for each in table.columns if each not in used}
    return [
        f"Left out {quote_all(names)}: {reason}."
        for kind, reason in _LEFT_OUT.items()
        if (names := [name for name in held if held[name] == kind])
    ]
