"""Gray and color memories beside the same rule in NumPy, and beside the tuned baseline."""

import tempfile
from functools import partial
from itertools import accumulate

import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from benchmarks.memory import pictures_over_http
from benchmarks.timing import compare
from neuroreel import Client
from neuroreel_engine.hopfield import datasets
from neuroreel_engine.hopfield.continuous.memory import ContinuousMemory
from neuroreel_engine.hopfield.continuous.pictures import PictureCues, PictureSet
from neuroreel_engine.hopfield.continuous.recall import recall_pictures
from tests.service import serving

COUNT, SIDE = 20, 512
SCALES = np.array([0.01, 0.05, 0.25])
LOGS = np.log(np.exp(-np.arange(256)[:, None] / 255 / SCALES) / (4 * SCALES) + 0.5)
PAIR_LOGS = (LOGS[:, None] + LOGS).reshape(-1, 3)


def run() -> None:
    photos = twenty_photographs()
    with threadpool_limits(1):
        for name, cues in damaged(photos).items():
            recall_alone(name, photos, cues)
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(folder) as service,
        Client(service.url) as client,
    ):
        pictures_over_http("twenty 512 × 512 photographs", photos, client, service)
        sweep = {"kind": "hopfield.sweep", "patterns": {"name": "photos"}}
        over_beta = partial(client.run, sweep | {"over": {"parameter": "beta"}})
        compare("sweep of eight photographs over 25 values of β, 5 trials", over_beta, {}, rounds=1)


def twenty_photographs():
    """Enlarge parts of the built-in photographs, and add a sensor's grain."""
    rng, sources, photos = np.random.default_rng(0), list(datasets.photos().values()), []
    for index in range(COUNT):
        left, top = rng.integers(64, size=2).tolist()
        image = Image.fromarray(sources[index % len(sources)])
        large = image.resize(
            (SIDE, SIDE), Image.Resampling.BICUBIC, (left, top, left + 192, top + 192)
        )
        photos.append((np.asarray(large) + rng.normal(0, 2, (SIDE, SIDE, 3))).clip(0, 255))
    return np.array(photos).round().astype(np.uint8)


def damaged(photos):
    rng, painted = np.random.default_rng(1), photos.copy()
    random, chance = (
        rng.integers(256, size=photos.shape, dtype=np.uint8),
        rng.random(photos.shape[:3]),
    )
    painted[:, SIDE // 2 :] = 0
    noisy = {
        f"{share:.0%} noise": np.where(chance[..., None] < share, random, photos)
        for share in (0.1, 0.3)
    }
    return noisy | {"half painted black": painted}


def recall_alone(name, photos, cues):
    labels, sources = [str(index) for index in range(COUNT)], np.arange(COUNT)
    memory = ContinuousMemory.of(PictureSet.of(photos / np.float32(255), labels), None, None)
    given = PictureCues(cues.reshape(COUNT, -1) / np.float32(255), labels, sources)

    def ours():
        assert {end.outcome for end in recall_pictures(memory, given, 100)} == {"exact"}

    def peer(likelihoods):
        stored = photos.reshape(COUNT, -1)
        for cue, own in zip(cues.reshape(COUNT, -1), stored, strict=True):
            assert np.array_equal(numpy_recall(stored, cue, memory.beta, likelihoods), own)

    peers = {
        "NumPy": partial(peer, all_likelihoods),
        "NumPy with our way of skipping far pictures": partial(peer, near_likelihoods),
    }
    compare(f"recall of twenty 512 × 512 photographs, {name}", ours, peers, rounds=3)


def numpy_recall(stored, state, beta, likelihoods):
    """It stops when a step returns a stored picture, which saves it the step that confirms ours.

    It finds only the last state, and no overlaps or wrong units.
    """
    for _ in range(100):
        similarities = likelihoods(stored, state, beta)
        weights = np.exp(beta * (similarities - similarities.max()))
        if weights.sum() < 1 + 1e-9:
            return stored[weights.argmax()]
        state = (weights / weights.sum() @ stored).round().astype(np.uint8)
    return state


def differences(first, second):
    found = np.maximum(first, second)
    found -= np.minimum(first, second)
    return found


def likelihood(picture, state):
    """Stay in bytes, and count the differences two at a time, so that no logarithm is taken."""
    counts = np.bincount(differences(picture, state).view(np.uint16), minlength=2**16)
    return (counts @ PAIR_LOGS).max() / len(state)


def all_likelihoods(stored, state, beta):
    return np.array([likelihood(picture, state) for picture in stored])


def near_likelihoods(stored, state, beta, near=12, strip=2**16):
    """Guess the best picture from a sample. Leave each other one at too many far values."""
    samples = [each.reshape(*each.shape[:-1], -1, 2048)[..., ::32, :] for each in (stored, state)]
    first = (differences(*samples) < near).sum(axis=(1, 2)).argmax()
    found = np.full(len(stored), -np.inf)
    found[first] = likelihood(stored[first], state)
    allowed = len(state) * ((LOGS[0] - found[first] + 28 / beta) / (LOGS[0] - LOGS[near])).max()
    for index in np.flatnonzero(np.isinf(found)):
        strips = zip(stored[index].reshape(-1, strip), state.reshape(-1, strip), strict=True)
        far = accumulate(np.count_nonzero(differences(*pair) >= near) for pair in strips)
        if all(count <= allowed for count in far):
            found[index] = likelihood(stored[index], state)
    return found
