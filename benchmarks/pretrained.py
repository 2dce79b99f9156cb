"""Two pretrained networks through `neuroreel.show`, beside umap-learn on the same layers.

This needs torch, transformers and scikit-image, and downloads both models. The recordings, their
pictures and umap-learn's are left in `out/pretrained`. A later run uses the recordings and
umap-learn's pictures again. To run a part: `python -m benchmarks.pretrained distilbert`.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import skimage.data
from matplotlib.cbook import get_sample_data
from PIL import Image
from sklearn.datasets import load_sample_image

import neuroreel
from benchmarks.layers import layers_of, separation, shown_of, umap_pictures
from benchmarks.timing import report

FOLDER = Path("out/pretrained")
SEEDS = 5  # umap-learn's separation varies by a few points with its seed.
CROPS = 60  # Of each photograph.
MOST_FURTHER = 2  # From the layer's own separation, in points.

# Subjects, words of praise and of blame, and frames. A frame with a `~` turns its word around.
FRAMED = (
    "The film|Her acting|The ending|This album|The dinner|Our hotel|The new novel|His speech|"
    "The soundtrack|The service",
    "wonderful|charming|moving|clever|a delight|a triumph|superb|fun",
    "dreadful|tedious|clumsy|bland|a mess|a failure|awful|dull",
    "{} was {}.|{} is {} from start to finish.|{} turned out to be {}, as my friends had said.|"
    "~{} was not {}.|~{} was anything but {}.|~{} was supposed to be {}, but it was the opposite.",
)
OTHER_FRAMED = (
    "the museum|the flight|the lecture|the bakery|this printer|the camp site|the sequel|"
    "their support|the bus tour",
    "splendid|reliable|friendly|impressive|a joy|first rate|worth the money",
    "miserable|useless|filthy|disappointing|a rip-off|second rate|a waste of time",
    "I found {} {}.|Honestly, {} is {}!|We all agreed that {} was {}.|"
    "~No one would call {} {}.|~I expected {} to be {}, and I was wrong.",
)


def run(*names: str) -> None:
    # The last two took no part in choosing the settings of the embedding.
    cases = {
        "resnet-50": lambda: resnet(photographs(), seed=0),
        "distilbert": lambda: distilbert(reviews()),
        "distilbert-frames": lambda: distilbert(framed_sentences(*FRAMED)),
        "resnet-50-other": lambda: resnet(other_photographs(), seed=1),
        "distilbert-other": lambda: distilbert(framed_sentences(*OTHER_FRAMED)),
    }
    for name in names or cases:
        if not (path := FOLDER / f"{name}.npz").exists():
            FOLDER.mkdir(parents=True, exist_ok=True)
            cases[name]().save(path)
        compare(name, path)


def compare(name, path):
    outputs = ["warp.gif", "stages.png", "separation.png", "stages.npz"]
    drawn = neuroreel.run({"kind": "layers.render", "layers": {"upload": path}, "outputs": outputs})
    drawn.save(FOLDER / name)
    layers, labels = layers_of(path)
    peers = [kept_umap_pictures(name, layers.values(), seed) for seed in range(SEEDS)]
    true, shown, *peers = (
        np.array([100 * separation(each, labels) for each in stages])
        for stages in (layers.values(), shown_of(drawn.artifacts["stages.npz"]), *peers)
    )
    ours, theirs = np.abs(shown - true), np.abs(peers - true)
    is_missed = ours > theirs.mean(axis=0) + MOST_FURTHER
    for index, (layer, peer) in enumerate(zip(layers, np.transpose(peers), strict=True)):
        report(
            f"{name}, {layer}",
            f"separation {true[index]:.1f}; shown {shown[index]:.1f}; "
            f"umap-learn {peer.mean():.1f} ± {peer.std(ddof=1):.1f}",
            f"{MOST_FURTHER} points further at most{', MISSED' * int(is_missed[index])}",
        )
    other_seeds = (theirs.sum(axis=0) - theirs) / (SEEDS - 1)
    report(
        f"{name}, all stages",
        f"mean error {ours.mean():.1f}; umap-learn {theirs.mean():.1f}. Against its other seeds, "
        f"it misses {(theirs > other_seeds + MOST_FURTHER).sum() / SEEDS:.1f} stages itself",
    )


def kept_umap_pictures(name, layers, seed):
    if not (path := FOLDER / name / f"umap-{seed}.npy").exists():
        np.save(path, umap_pictures(layers, seed=seed))
    return np.load(path)


def resnet(photographs, seed):
    import transformers

    name = "microsoft/resnet-50"
    model = transformers.AutoModelForImageClassification.from_pretrained(name)
    processor = transformers.AutoImageProcessor.from_pretrained(name)
    images, labels = zip(*crops(photographs, seed), strict=True)
    return neuroreel.record(model, processor(images, return_tensors="pt"), labels)


def distilbert(sentences):
    import transformers

    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    texts, labels = zip(*sentences, strict=True)
    tokens = tokenizer(list(texts), padding=True, return_tensors="pt")
    return neuroreel.record(model, tokens, labels, names=texts)


def photographs():
    return {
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


def other_photographs():
    return {
        "galaxies": skimage.data.hubble_deep_field(),
        "tissue": skimage.data.immunohistochemistry(),
        "retina": skimage.data.retina(),
        "cell": skimage.data.cell(),
        "gravel": skimage.data.gravel(),
        "handwriting": skimage.data.text(),
        "portrait": np.asarray(Image.open(get_sample_data("grace_hopper.jpg", asfileobj=False))),
    }


def crops(photographs, seed):
    """Yield random parts of photographs, in random light, each labelled by its photograph."""
    random = np.random.default_rng(seed)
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


def framed_sentences(*parts):
    """Yield model-labelled sentences that differ by one part: a lattice, hard to lay flat."""
    subjects, praise, blame, frames = (part.split("|") for part in parts)
    for subject, word, frame in product(subjects, praise + blame, frames):
        is_praise = (word in praise) != frame.startswith("~")
        yield frame.lstrip("~").format(subject, word), "positive" if is_praise else "negative"


if __name__ == "__main__":
    run(*sys.argv[1:])
