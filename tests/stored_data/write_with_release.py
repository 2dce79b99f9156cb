"""Write `9d45a7f/`, the stored data that every later version must open.

    python -m tests.stored_data.write_with_release CHECKOUT_OF_9d45a7f

The folder is a record of what that commit wrote. Never write it again to make a test pass.
"""

import json
import os
import shutil
import sys
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from tests.api.calls import WAIT, connect, failing, run, submit, submit_batch, upload
from tests.service import cluster, serving

FOLDER = Path(__file__).parent / "9d45a7f"
TINY = {"width": 240, "height": 180}
SIDE = 12


def table(rng, columns, rows):
    """Make up a table with a text column and an empty cell, which inference has to deal with."""
    lines = [",".join(columns)]
    for row in range(rows):
        kind = row % 3
        cells = {
            "plot": rng.integers(1, 9),
            "length": round(rng.normal(10 + 3 * kind), 2),
            "tag": f"plant {row}",
            "width": "" if row == 4 else round(rng.normal(5 + 2 * (kind == 1)), 2),
            "variety": ["early", "middle", "late"][kind],
        }
        lines.append(",".join(str(cells[name]) for name in columns))
    return "\n".join(lines).encode()


def picture(ink):
    file = BytesIO()
    Image.fromarray(np.where(ink, 20, 235).astype(np.uint8)).save(file, "PNG")
    return file.getvalue()


def fill(http):
    """Run jobs of every kind, and return what the test needs to know of them."""
    rng = np.random.default_rng(0)
    y, x = np.mgrid[:SIDE, :SIDE]
    shapes = {"bars": x % 4 < 2, "ring": abs(np.hypot(x - 5.5, y - 5.5) - 4) < 1.2, "step": x > y}
    files = {
        "plants.csv": table(rng, ["plot", "length", "tag", "width", "variety"], 60),
        "new-plants.csv": table(rng, ["width", "tag", "length", "plot"], 9),
        **{f"{name}.png": picture(ink) for name, ink in shapes.items()},
        "damaged.png": picture(shapes["ring"] ^ (rng.random(x.shape) < 0.1)),
    }
    uploads = {name: upload(http, data, name) for name, data in files.items()}
    ids = {name: stored["id"] for name, stored in uploads.items()}
    jobs = {}

    def add(name, kind, **spec):
        jobs[name] = run(http, {"kind": kind, "name": name, **spec})
        return jobs[name]["id"]

    small = {"network": {"hidden": [4]}, "training": {"steps": 300}}
    animated = {"view": TINY | {"frames_per_move": 2}, "outputs": ["warp.gif"]}
    model = add("table", "mlp.train", dataset={"upload": ids["plants.csv"]}, **small, **animated)
    # A spec this large is kept in storage, not in the database.
    points = rng.normal(size=(420, 2))
    inline = {"points": points.tolist(), "labels": (points[:, 0] > 0).astype(int).tolist()}
    large = add("large-spec", "mlp.train", dataset=inline, outputs=[], **small)
    built_in = add("built-in", "mlp.train", dataset={"name": "moons"}, outputs=[], **small)
    for name, trained in [("table", model), ("large-spec", large), ("built-in", built_in)]:
        add(f"render-{name}", "mlp.render", model=trained, view=TINY, outputs=[])
    add("predict", "mlp.predict", model=model, upload=ids["new-plants.csv"])

    patterns = {"uploads": [ids[f"{name}.png"] for name in shapes], "shape": [SIDE, SIDE]}
    memory = add("pictures", "hopfield.train", patterns=patterns, view=TINY)
    # Some cues are too damaged to be recalled, so that other weights would give other answers.
    cues = [
        np.where(ink ^ (rng.random(x.shape) < noise), 1, -1).ravel().tolist()
        for ink in shapes.values()
        for noise in (0.1, 0.45, 0.9)
    ]
    recall = {"memory": memory, "dynamics": {"update": "sync"}, "outputs": ["states.npy"]}
    add("recall-values", "hopfield.recall", cues={"values": cues}, **recall)
    add("recall-picture", "hopfield.recall", cues={"uploads": [ids["damaged.png"]]}, **recall)
    add("sweep", "hopfield.sweep", memory=memory, trials=1, outputs=["sweep.csv"])

    jobs["failed"] = submit(http, failing(http), headers=WAIT)
    members = [{"kind": "hopfield.recall", "seed": seed, "outputs": []} for seed in (1, 2)]
    batch = submit_batch(http, members, headers=WAIT)
    for number, id in enumerate(batch["job_ids"]):
        jobs[f"batch-{number}"] = http.get(f"/v1/jobs/{id}").json()
    return {"uploads": uploads, "jobs": jobs, "batch": batch}


def main(checkout):
    packages = [str(Path(checkout, part).resolve()) for part in ("api", "workers", "engine")]
    env = {"PYTHONPATH": os.pathsep.join(packages)}
    FOLDER.mkdir()
    with TemporaryDirectory() as data:
        with serving(data, env) as service, connect(service.url) as http:
            record = fill(http)
            for job in ("table", "pictures"):
                for artifact in record["jobs"][job]["artifacts"]:
                    if artifact["name"] in ("model.json", "memory.npz"):
                        (FOLDER / artifact["name"]).write_bytes(http.get(artifact["url"]).content)
            service.stop()
        with cluster(data, worker_count=0, env=env) as idle, connect(idle.url) as http:
            sent = {
                "json": {
                    "kind": "mlp.predict",
                    "model": record["jobs"]["table"]["id"],
                    "upload": record["uploads"]["new-plants.csv"]["id"],
                },
                "headers": {"Idempotency-Key": "sent-before-the-upgrade"},
            }
            record["queued"] = {
                "request": sent,
                "job": submit(http, sent["json"], headers=sent["headers"]),
            }
            idle.apis[0].stop()
        shutil.copytree(data, FOLDER / "data", ignore=shutil.ignore_patterns("wakeups", "*-lock"))
    (FOLDER / "replies.json").write_text(json.dumps(record) + "\n")


if __name__ == "__main__":
    main(sys.argv[1])
