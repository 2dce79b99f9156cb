"""Tables without labels, whose columns are matched to the inputs of a trained model."""

import numpy as np
import pytest

from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.tables.reader import read_unlabeled
from neuroreel_engine.limits import Limits
from neuroreel_engine.mlp.model import Model
from tests.engine.inputs.files import text_file
from tests.engine.inputs.tables import BODY, CLEAN, POINTS, written


def predict(text, count=2, **options):
    model = Model(("a", "b"), None, np.zeros(count), np.ones(count), layers=())
    return read_unlabeled(text_file(text), Limits(), model, **options)


def test_inputs_are_matched_by_name_and_keep_their_row_numbers():
    table = predict("Title\nMASS,extra,length\n1,9,2\n\n,9,4\n5,9,6\n", features=["length", "mass"])
    assert table.points.tolist() == [[2, 1], [6, 5]]
    assert (table.rows.tolist(), table.rows_dropped) == ([3, 6], 1)


@pytest.mark.parametrize(
    ("text", "features"),
    [
        (BODY, ["length", "mass"]),
        (CLEAN, None),
        (CLEAN, ["column B", "column C"]),
        (written("", "7,{},{}".format), ["column B", "column C"]),
        (written("", "{1},{0}".format), ["column B", "column A"]),
        (written("", "{},7,{}".format), [0, 2]),
    ],
)
def test_inputs_go_by_count_or_position_where_names_are_lacking(text, features):
    assert predict(text, features=features).points.tolist() == POINTS


def test_inputs_are_never_taken_from_columns_of_other_names():
    with pytest.raises(InputError, match='no column "width"'):
        predict(CLEAN, features=["width", "mass"])
    with pytest.raises(InputError, match="takes 2 features, but the table gives 3"):
        predict("a,b,c\n1,2,3\n")


def test_single_column_with_decimal_commas_is_never_split_in_two():
    assert predict("x\n1,5\n2,25\n3\n", count=1).points.tolist() == [
        [1.5],
        [2.25],
        [3],
    ]
