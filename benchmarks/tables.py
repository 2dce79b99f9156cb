"""Reading and writing tables beside Polars, and how a job grows with its table."""

import io
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import median
from time import perf_counter

import numpy as np
import polars as pl
import psutil
from PIL import Image, ImageDraw

from benchmarks.timing import compare, peak_megabytes, report
from neuroreel_engine.context import Context, Upload
from neuroreel_engine.inputs.pictures.patterns import read_drawings
from neuroreel_engine.inputs.pictures.sources import Sources
from neuroreel_engine.inputs.tables.reader import read_labeled
from neuroreel_engine.jobs.csv_output import Coded, write_csv
from neuroreel_engine.limits import Limits

CLASSES = ["café", "閾値", "Tea"]


def csv_bytes(rows: int, features: int, **dialect: object) -> bytes:
    """Three overlapping clouds of points, so that training does not stop early."""
    rng = np.random.default_rng(0)
    labels = rng.integers(0, len(CLASSES), rows)
    points = (rng.normal(size=(rows, features)) + 2 * labels[:, None]).round(5)
    dataframe = pl.DataFrame(points).with_columns(kind=pl.Series(CLASSES).gather(labels))
    return dataframe.write_csv(**dialect).encode()


def read_with_polars(data: bytes, **dialect: object) -> object:
    """Return the same arrays. Polars is told the dialect and the label, and checks nothing."""
    dataframe = pl.read_csv(data, **dialect).drop_nulls()
    labels = dataframe["kind"].cast(pl.Categorical).to_physical().to_numpy()
    return dataframe.drop("kind").to_numpy(), labels


def run() -> None:
    european = {"separator": ";", "decimal_comma": True}
    for title, rows, features, dialect in [
        ("1,000 × 4", 1000, 4, {}),
        ("1,000,000 × 4", 1_000_000, 4, {}),
        ("1,000,000 × 4, decimal commas", 1_000_000, 4, european),
        ("5,000 × 1,024", 5000, 1024, {}),
    ]:
        data = csv_bytes(rows, features, **dialect)
        ours = partial(read_labeled, Upload("table.csv", data), Limits())
        peers = {"Polars": partial(read_with_polars, data, **dialect)}
        compare(f"Read {title}", ours, peers, rounds=3)
    _compare_writing()
    _compare_photo()
    _report_growth()


def _compare_writing() -> None:
    probabilities = np.random.default_rng(0).dirichlet(np.ones(3), 1_000_000).astype(np.float32)
    labels = probabilities.argmax(axis=1)
    columns = dict(zip(CLASSES, probabilities.T.copy(), strict=True))

    def with_polars() -> None:
        pl.DataFrame({"label": pl.Series(CLASSES).gather(labels), **columns}).write_csv(
            io.BytesIO()
        )

    ours = partial(write_csv, {"label": Coded(labels, CLASSES), **columns})
    compare("Write 1,000,000 predictions", ours, {"Polars": with_polars}, rounds=3)


def _compare_photo() -> None:
    noise = np.random.default_rng(0).integers(200, 215, (3000, 4000, 3), np.uint8)
    photo, file = Image.fromarray(noise), io.BytesIO()
    ImageDraw.Draw(photo).ellipse((1000, 500, 3000, 2500), outline="navy", width=80)
    photo.save(file, "JPEG")
    upload = Upload("photo.jpg", file.getvalue())

    def with_pillow() -> object:
        image = Image.open(io.BytesIO(upload.data))
        image.thumbnail((128, 128))
        return np.asarray(image.convert("L")) < 128

    def ours() -> object:
        return read_drawings(Sources.of_uploads([upload], Limits()))

    compare("Read a 12-megapixel photo", ours, {"Pillow's thumbnail": with_pillow})


def _report_growth() -> None:
    measured = []
    for rows in (100_000, 1_000_000):
        # Use a new process, so that the peak memory belongs to this job alone.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            measured.append(pool.submit(_time_job, csv_bytes(rows, 4)).result())
    (small, _), (large, peak) = measured
    times = f"{large:.2f} s ÷ {small:.2f} s = {large / small:.1f}"
    report("Train and draw 1,000,000 rows, against 100,000", times, "at most 12")
    report("Peak memory of that job's process", f"{peak:,.0f} MB", "under 1,000 MB")


def _time_job(data: bytes) -> tuple[float, float]:
    """Return the median seconds that the job takes, and this process's peak in MB."""
    from neuroreel_engine import kinds
    from neuroreel_engine.specs import SPEC

    kinds.warm_up()
    spec = SPEC.validate_python({"kind": "mlp.train", "dataset": {"upload": "table"}})
    times = []
    for _ in range(3):
        start = perf_counter()
        kinds.run(spec, Context(uploads={"table": Upload("table.csv", data)}))
        times.append(perf_counter() - start)
    return median(times), peak_megabytes(psutil.Process())
