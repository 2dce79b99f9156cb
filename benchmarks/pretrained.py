"""Two pretrained networks through `neuroreel.show`, beside umap-learn on the same layers.

This needs torch, transformers and scikit-image, and downloads both models. The recordings and
their pictures are left in `out/pretrained`, and a later run uses the recordings again.
"""

from itertools import product
from pathlib import Path

import numpy as np
import skimage.data
import transformers
from PIL import Image
from sklearn.datasets import load_sample_image

import neuroreel
from benchmarks.layers import layers_of, separation, shown_of, umap_pictures
from benchmarks.timing import report

FOLDER = Path("out/pretrained")
SEEDS = 5  # umap-learn's separation varies by a few points with its seed.
CROPS = 60  # Of each photograph.

SUBJECTS = ["The film", "Her acting", "The ending", "This album", "The dinner", "Our hotel"]
SUBJECTS += ["The new novel", "His speech", "The soundtrack", "The service"]
PRAISE = ["wonderful", "charming", "moving", "clever", "a delight", "a triumph", "superb", "fun"]
BLAME = ["dreadful", "tedious", "clumsy", "bland", "a mess", "a failure", "awful", "dull"]
# Each frame, and whether it turns the meaning of its word around.
FRAMES = {
    "{} was {}.": False,
    "{} is {} from start to finish.": False,
    "{} turned out to be {}, as my friends had said.": False,
    "{} was not {}.": True,
    "{} was anything but {}.": True,
    "{} was supposed to be {}, but it was the opposite.": True,
}


def run() -> None:
    cases = {
        "resnet-50": resnet,
        "distilbert": lambda: distilbert(reviews()),
        "distilbert-frames": lambda: distilbert(framed_sentences()),
    }
    for name, recorded in cases.items():
        path = FOLDER / f"{name}.npz"
        if not path.exists():
            recorded().save(path)
        outputs = ["warp.gif", "stages.png", "separation.png", "stages.npz"]
        spec = {"kind": "layers.render", "layers": {"upload": path}, "outputs": outputs}
        drawn = neuroreel.run(spec)
        drawn.save(FOLDER / name)
        layers, labels = layers_of(path)
        ours = shown_of(drawn.artifacts["stages.npz"])
        peers = [umap_pictures(layers.values(), seed=seed) for seed in range(SEEDS)]
        for (layer, values), *pictures in zip(layers.items(), ours, *peers, strict=True):
            true, shown, *peer = (100 * separation(each, labels) for each in (values, *pictures))
            missed = abs(shown - true) > np.abs(np.subtract(peer, true)).mean() + 2
            report(
                f"{name}, {layer}",
                f"separation {true:.1f}; shown {shown:.1f}; "
                f"umap-learn {np.mean(peer):.1f} ± {np.std(peer, ddof=1):.1f}",
                f"2 points further at most{', MISSED' if missed else ''}",
            )


def resnet():
    name = "microsoft/resnet-50"
    model = transformers.AutoModelForImageClassification.from_pretrained(name)
    processor = transformers.AutoImageProcessor.from_pretrained(name)
    images, labels = zip(*crops(), strict=True)
    return neuroreel.record(model, processor(images, return_tensors="pt"), labels)


def distilbert(sentences):
    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    texts, labels = zip(*sentences, strict=True)
    tokens = tokenizer(list(texts), padding=True, return_tensors="pt")
    return neuroreel.record(model, tokens, labels, names=texts)


def crops():
    """Yield random parts of ten photographs, in random light, each labelled by its photograph."""
    photographs = {
        "astronaut": skimage.data.astronaut(),
        "cat": skimage.data.chelsea(),
        "coffee": skimage.data.coffee(),
        "rocket": skimage.data.rocket(),
        "motorcycle": skimage.data.stereo_motorcycle()[0],
        "temple": load_sample_image("china.jpg"),
        "flower": load_sample_image("flower.jpg"),
        "coins": skimage.data.coins(),
        "bricks": skimage.data.brick(),
        "cameraman": skimage.data.camera(),
    }
    random = np.random.default_rng(0)
    for label, pixels in photographs.items():
        image = Image.fromarray(pixels).convert("RGB")
        for _ in range(CROPS):
            side = random.uniform(0.3, 0.7) * min(image.size)
            left, top = random.random(2) * np.subtract(image.size, side)
            crop = image.resize((224, 224), box=(left, top, left + side, top + side))
            crop = crop.convert("L").convert("RGB") if random.random() < 0.3 else crop
            lit = np.asarray(crop) * random.uniform(0.6, 1.3) * random.uniform(0.8, 1.2, 3)
            yield Image.fromarray(lit.clip(0, 255).astype(np.uint8)), label


def reviews():
    for line in Path(__file__).with_name("reviews.txt").read_text().splitlines()[1:]:
        yield line[2:], "positive" if line[0] == "+" else "negative"


def framed_sentences():
    """Yield model-labelled sentences that differ by one part: a lattice, hard to lay flat."""
    for subject, word, frame in product(SUBJECTS, PRAISE + BLAME, FRAMES):
        is_praise = (word in PRAISE) != FRAMES[frame]
        yield frame.format(subject, word), "positive" if is_praise else "negative"
