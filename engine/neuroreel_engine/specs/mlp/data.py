"""Where a network's points come from: a built-in set, the spec itself, or an uploaded table."""

import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self, get_args

import webencodings
from pydantic import (
    AfterValidator,
    Discriminator,
    Field,
    GetCoreSchemaHandler,
    StrictBool,
    StrictFloat,
    StrictInt,
    StrictStr,
    Tag,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import CoreSchema

from neuroreel_engine.limits import Limits
from neuroreel_engine.specs.base import Reference, UploadedFile, Value
from neuroreel_engine.specs.rows import rectangular


@dataclass(frozen=True)
class UnionError:
    """Makes a union of plain types fail with this message, not once for each of its members."""

    message: str

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> Any:
        schema: CoreSchema = handler(source)
        return {**schema, "custom_error_type": "union_type", "custom_error_message": self.message}


_USUAL_ENCODINGS = [
    *("utf-8", "utf-16le", "utf-16be", "macintosh", "shift_jis", "euc-jp", "gb18030", "big5"),
    *("euc-kr", "koi8-r", "windows-874", *(f"windows-{page}" for page in range(1250, 1259))),
]


def _known_encoding(name: str) -> str:
    if webencodings.lookup(name) is None:
        raise ValueError(f'"{name}" is not an encoding; try utf-8, windows-1252 or shift_jis')
    return name


Row = Annotated[tuple[float, ...], Field(min_length=1, fail_fast=True)]
Matrix = Annotated[
    tuple[Row, ...], Field(min_length=1, fail_fast=True), AfterValidator(rectangular)
]
RowWithGaps = Annotated[tuple[float | None, ...], Field(min_length=1, fail_fast=True)]
Label = Annotated[
    StrictInt | StrictFloat | StrictStr | StrictBool,
    UnionError("A label is text, a finite number, true or false"),
]
Column = Annotated[
    StrictStr | StrictInt,
    UnionError("A column is given by its name, or by its position counted from 0"),
]
Columns = Annotated[tuple[Column, ...], Field(min_length=1, fail_fast=True)]
Encoding = Annotated[
    str, Field(max_length=40, examples=_USUAL_ENCODINGS), AfterValidator(_known_encoding)
]

Scaling = Literal["auto", "each", "together", "none"]

ClassSetName = Literal[
    "spirals", "waves", "annulus", "moons", "blobs", "xor", "checkerboard", "intervals", "links"
]
TargetSetName = Literal["sine", "steps", "peaks"]
SetName = Literal[ClassSetName, "digits", TargetSetName]
DIGIT_SAMPLES, DIGIT_PIXELS = 500, 14 * 14
SETS_WITH = {"turns": ("spirals",), "classes": ("spirals", "blobs")}


class BuiltInData(Value):
    """A data set that comes with Neuroreel."""

    name: SetName = "spirals"
    """Which set. `sine`, `steps` and `peaks` have targets to fit, and the rest have classes.
    `digits` are handwritten, in 14 × 14 pixels. `intervals`, `sine` and `steps` lie on a line,
    `links` in three dimensions, the rest in a plane.
    """
    points_per_class: Annotated[int, Field(ge=1)] = 500
    """How many points each class has. A set with targets has this many in all."""
    noise: Annotated[float, Field(ge=0, le=10)] = 0.0
    """The standard deviation of Gaussian noise on each coordinate, or else on each target. The
    sets span about ±1."""
    turns: Annotated[float, Field(gt=0, le=20)] | None = None
    """How often each arm of `spirals` winds around. The classic spirals make 0.756 turns."""
    classes: Annotated[int, Field(ge=2)] | None = None
    """How many classes `spirals` or `blobs` has, if not 2."""

    @field_validator("turns", "classes")
    @classmethod
    def _suits_the_set(cls, value: float | None, info: ValidationInfo) -> float | None:
        sets = SETS_WITH[str(info.field_name)]
        if value is not None and info.data.get("name", sets[0]) not in sets:
            raise ValueError(f"this applies only to {' and '.join(sets)}; leave it out")
        return value

    @field_validator("points_per_class")
    @classmethod
    def _within_the_set(cls, count: int, info: ValidationInfo) -> int:
        if info.data.get("name") == "digits" and count > DIGIT_SAMPLES:
            raise ValueError(f"there are only {DIGIT_SAMPLES} of each digit; ask for no more")
        return count

    def has_targets(self) -> bool:
        return self.name in get_args(TargetSetName)

    def size(self) -> "DataSize":
        if self.name == "digits":
            return DataSize(10 * self.points_per_class, DIGIT_PIXELS, 10)
        classes = 0 if self.has_targets() else self.classes or 2
        features = {"intervals": 1, "sine": 1, "steps": 1, "links": 3}.get(self.name, 2)
        return DataSize(self.points_per_class * max(classes, 1), features, classes)


class OwnData(Value):
    scaling: Scaling = "auto"
    """How the features are scaled for training: `each` by its own spread, `together` by one
    spread, which keeps shapes, or `none`. `auto` chooses between the first two."""


class InlineData(OwnData):
    """Your own points, in the spec."""

    points: Annotated[
        tuple[RowWithGaps, ...], Field(min_length=1, fail_fast=True), AfterValidator(rectangular)
    ]
    """One row of numbers for each point. A point with a gap, `null`, is dropped."""
    labels: Annotated[tuple[Label | None, ...], Field(fail_fast=True)] | None = None
    """Each point's class, as text or a number. Gaps, padding and accents count as in a table,
    but `"NA"` is a class."""
    targets: Annotated[tuple[float | None, ...], Field(fail_fast=True)] | None = None
    """Each point's number to fit, in place of `labels`."""
    features: Annotated[tuple[str, ...], Field(fail_fast=True)] | None = None
    """A name for each coordinate."""

    @model_validator(mode="after")
    def _lengths_agree(self) -> Self:
        if (self.labels is None) == (self.targets is None):
            raise ValueError('give either "labels", for classes, or "targets", for numbers to fit')
        word = "target" if self.has_targets() else "label"
        if (count := len(self.labels or self.targets or ())) != len(self.points):
            raise ValueError(
                f"there are {len(self.points)} points but {count} {word}s; "
                f"give one {word} for each point"
            )
        check_feature_names(self.features, len(self.points[0]))
        return self

    def has_targets(self) -> bool:
        return self.targets is not None

    def size(self) -> "DataSize":
        classes = {label_text(each) for each in set(self.labels or ()) if each is not None}
        return DataSize(len(self.points), len(self.points[0]), len(classes))


class TableOptions(Value):
    """How to read an uploaded table, where the file itself leaves that open."""

    encoding: Encoding = "utf-8"
    """The text encoding of a table that has no byte-order mark."""
    sheet: str | None = None
    """The name of the workbook's sheet to read."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. It is needed only where a table leaves it open, as 1,234 does."""

    def table_options(self) -> dict[str, Any]:
        return self.model_dump(include=set(TableOptions.model_fields))


class UploadedData(OwnData, TableOptions, UploadedFile):
    """Your own table: CSV, TSV, xlsx, xls, ods, Parquet, ARFF or JSON, or a gzip or zip of one."""

    features: Columns | None = None
    """The columns to learn from, by name or position from 0. Each value in a column of words
    becomes an input of 0 or 1. If left out: the columns of numbers, apart from ids."""
    label: Column | None = None
    """The column of classes, by name or position from 0. It is inferred only if beyond doubt."""
    target: Column | None = None
    """The column of numbers to fit, in place of `label`. It is never inferred."""

    @model_validator(mode="after")
    def _label_or_target(self) -> Self:
        if self.label is not None and self.has_targets():
            raise ValueError('give "label", for classes, or "target", for numbers to fit; not both')
        return self

    def has_targets(self) -> bool:
        return self.target is not None

    def size(self) -> "DataSize":
        """Return the smallest possible size. The true one is known once the table is read."""
        return DataSize(1, len(self.features or ()) or 1, 0 if self.has_targets() else 2)


def label_text(label: Label) -> str:
    """Return the name of a label's class. 1, 1.0 and "1" are one class."""
    if isinstance(label, float) and label.is_integer() and abs(label) < 2**53:
        label = int(label)
    return label if isinstance(label, str) else json.dumps(label)


def check_feature_names(names: tuple[str, ...] | None, count: int) -> None:
    if names is not None and not len(names) == len(set(names)) == count:
        raise ValueError(f'"features" needs {count} different names, one for each input')


def has_field(value: object, name: str) -> bool:
    """Return whether a JSON object, or the spec that was made from one, has this field."""
    return name in value if isinstance(value, dict) else hasattr(value, name)


def _data_form(value: object) -> str:
    if any(has_field(value, name) for name in ("upload", "label", "target")):
        return "UploadedData"
    if any(has_field(value, name) for name in ("points", "labels", "targets")):
        return "InlineData"
    return "BuiltInData"


Data = Annotated[
    Annotated[BuiltInData, Tag("BuiltInData")]
    | Annotated[InlineData, Tag("InlineData")]
    | Annotated[UploadedData, Tag("UploadedData")],
    Discriminator(_data_form),
]


def data_references(data: Data | None) -> list[Reference]:
    return [Reference(data.upload, "/dataset/upload")] if isinstance(data, UploadedData) else []


@dataclass(frozen=True)
class DataSize:
    rows: int
    features: int
    classes: int  # 0 in a regression

    def check_limits(self, limits: Limits, pointer: str = "/dataset") -> None:
        limits.enforce("max_classes", self.classes, pointer)
        limits.enforce("max_features", self.features, pointer)
        limits.enforce("max_rows", self.rows, pointer)
