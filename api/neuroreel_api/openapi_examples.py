"""Bodies for `/docs` that run as they are, but for the id of an upload."""

from typing import Any

# Each hidden unit fires on one side of a diagonal, and the output on the band between them.
XOR_NET = {
    "version": 1,
    "classes": ["same", "different"],
    "input_mean": [0, 0],
    "input_scale": [1, 1],
    "layers": [
        {"weights": [[2, 2], [2, 2]], "bias": [-1, -3], "activation": "tanh"},
        {"weights": [[6], [-6]], "bias": [-6], "activation": "sigmoid"},
    ],
}
CORNERS = [[0, 0], [0, 1], [1, 0], [1, 1]]

SPECS: dict[str, dict[str, Any]] = {
    "Watch a network pull two spirals apart": {
        "kind": "mlp.train",
        "dataset": {"name": "spirals"},
    },
    "Draw a network of your own": {
        "kind": "mlp.render",
        "model": XOR_NET,
        "dataset": {"points": CORNERS, "labels": ["same", "different", "different", "same"]},
    },
    "Classify points": {"kind": "mlp.predict", "model": XOR_NET, "points": CORNERS},
    "See what a penalty does to overfitting": {
        "kind": "mlp.compare",
        "dataset": {"name": "moons", "noise": 0.3, "points_per_class": 60},
        "training": {"test_share": 0.5},
        "runs": [{"name": "No penalty"}, {"name": "l2 = 0.01", "training": {"l2": 0.01}}],
    },
    "Draw any network, from a layers file that you have uploaded": {
        "kind": "layers.render",
        "layers": {"upload": "upload_yours"},
    },
    "Store letters in a memory": {"kind": "hopfield.train", "patterns": {"text": "HOPE"}},
    "Recall digits from their top halves": {
        "kind": "hopfield.recall",
        "patterns": {"name": "mnist"},
        "cues": {"hide": "bottom"},
    },
    "Compare two learning rules under noise": {"kind": "hopfield.sweep"},
}

SPEC_EXAMPLES = {
    spec["kind"]: {"summary": f"{spec['kind']}: {summary}", "value": spec}
    for summary, spec in SPECS.items()
}
BATCH_EXAMPLES = {
    "data-sets": {
        "summary": "Three data sets",
        "value": {
            "jobs": [
                {"kind": "mlp.train", "name": name, "dataset": {"name": name}}
                for name in ("moons", "xor", "annulus")
            ]
        },
    }
}
