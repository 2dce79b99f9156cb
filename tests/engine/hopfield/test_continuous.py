"""Gray and color memories, against plain float64 formulas and against damaged photographs."""

import io
import json

import numpy as np
import pytest
from PIL import Image, ImageDraw
from pydantic import ValidationError
from scipy.special import logsumexp, softmax

from neuroreel_engine.context import Context
from neuroreel_engine.errors import InputError
from neuroreel_engine.hopfield import datasets
from neuroreel_engine.hopfield.continuous.pictures import PictureSet, noisy_copies
from neuroreel_engine.hopfield.continuous.similarities import Robust
from neuroreel_engine.jobs.hopfield.sources import load_cues, load_memories
from neuroreel_engine.specs import SPEC
from tests.engine.hopfield.running import frames, job, last_states, recall, stored, sweep, train
from tests.engine.inputs.files import painted, picture, zipped

PHOTOS = datasets.photos()
SMALL = {"name": "photos", "shape": [48, 48]}


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def with_gaps(array):
    return np.where(np.isnan(array), None, array).tolist()


def random_case(seed):
    rng = np.random.default_rng(seed)
    count, units = rng.integers(2, 9), rng.choice([5, 60, 700, 5000])
    patterns = (rng.random(units) + rng.normal(0, rng.choice([0.01, 0.3]), (count, units))).clip(
        0, 1
    )
    cue = (patterns[0] + rng.normal(0, rng.choice([0.005, 0.2]), units)).clip(0, 1)
    cue[2:][rng.random(units - 2) < rng.choice([0, 0.4])] = np.nan
    beta = float(rng.choice([0.3, 3, 30, 300]))
    fields = {"patterns": {"values": patterns.tolist()}, "cues": {"values": with_gaps(cue[None])}}
    return patterns.astype("f4").astype(float), cue, beta, fields | {"beta": beta}


def unit(rows):
    centered = np.nan_to_num(rows - np.nanmean(rows, axis=-1, keepdims=True))
    return centered / np.linalg.norm(centered, axis=-1, keepdims=True)


@pytest.mark.parametrize("seed", range(40))
def test_dot_is_the_published_update_and_its_energy_never_rises(seed):
    patterns, cue, beta, fields = random_case(seed)
    (run,) = recall(**fields, similarity="dot").recalls
    x, state, energies = unit(patterns), unit(cue), []
    for _ in range(run.steps + 1):
        energies.append(
            -logsumexp(beta * x @ state) / beta + state @ state / 2 + np.log(len(x)) / beta + 0.5
        )
        if len(energies) <= run.steps:
            weights = softmax(beta * x @ state)
            state = x.T @ weights
    np.testing.assert_allclose(run.energy, energies, atol=1e-6)
    np.testing.assert_allclose(
        last_states(**fields, similarity="dot"), [weights @ patterns], atol=1e-5
    )
    assert np.diff(run.energy).max() <= 1e-12


@pytest.mark.parametrize("seed", range(40))
def test_robust_is_the_likelihood_under_its_best_scale(seed):
    patterns, state, beta, fields = random_case(seed)
    fields["dynamics"] = {"max_steps": 2}
    for _ in range(recall(**fields).recalls[0].steps):
        d = np.abs(patterns - state)
        logs = [np.log(np.exp(-d / b) / (4 * b) + 0.5) for b in (0.01, 0.05, 0.25)]
        state = softmax(beta * np.nanmean(logs, axis=2).max(axis=0)) @ patterns
    np.testing.assert_allclose(last_states(**fields), [state], atol=2e-4)


@pytest.mark.parametrize("beta", [5, 30, 1e5])
@pytest.mark.parametrize("hidden", [0, 0.5, 0.999])
def test_robust_skips_only_pictures_that_would_get_no_weight(beta, hidden):
    rng, photos = np.random.default_rng(0), np.array(list(PHOTOS.values()))[:, :130, :190] / 255
    near = [(photos[0] + rng.normal(0, spread, photos[0].shape)) for spread in (0.002, 0.02, 0.1)]
    pictures = PictureSet.of(np.float32([*photos, *near]).clip(0, 1), "abcdefghijk")
    cue = pictures.values[8].copy()
    cue[:2048] = pictures.values[3, :2048]  # the sample that guesses the best picture is misled
    cue[rng.random(len(cue)) < hidden] = np.nan
    d = np.abs(pictures.values - cue, dtype=float)
    logs = [np.log(np.exp(-d / b) / (4 * b) + 0.5) for b in (0.01, 0.05, 0.25)]
    expected = np.nanmean(logs, axis=2).max(axis=0)
    found = next(Robust(pictures).match_cues(cue[None], beta)).similarities
    skipped = np.isinf(found)
    np.testing.assert_allclose(found[~skipped], expected[~skipped], atol=2e-5)
    assert softmax(beta * expected)[skipped].sum() < 1e-11
    assert skipped.any() == (beta > 5)


def overlapping_crops(count=200, side=48):
    rng, photos = (
        np.random.default_rng(0),
        [PHOTOS[name] for name in ("astronaut", "cat", "coffee")],
    )
    places = rng.permutation(3 * 26 * 26)[:count]
    corners = zip(*np.unravel_index(places, (3, 26, 26)), strict=True)
    return np.array([photos[n][8 * y : 8 * y + side, 8 * x : 8 * x + side] for n, y, x in corners])


def scribbled(crop, rng):
    mask, side = Image.new("1", crop.shape[1::-1]), len(crop)
    while np.mean(mask) < 1 / 3:
        ImageDraw.Draw(mask).line(rng.integers(side, size=4).tolist(), 1, max(side // 16, 1))
    damaged = crop.copy()
    damaged[np.asarray(mask)] = rng.integers(256, size=crop.shape[2:])
    return damaged


def half_painted(crop, level):
    damaged = crop.copy()
    damaged[len(crop) // 2 :] = level
    return damaged


def recalled_shares(crops):
    rng, files = np.random.default_rng(0), {"stored": npy(crops)}
    base = {"files": files, "patterns": {"uploads": ["stored"]}}
    shares = {
        "hidden": recall(**base, cues={"hide": "bottom"}).exact,
        "noise": recall(**base, cues={"noise": 0.3}).exact,
    }
    for name, extension, damage in (
        ("black", "png", lambda crop: half_painted(crop, 0)),
        ("white", "png", lambda crop: half_painted(crop, 255)),
        ("scribbled", "png", lambda crop: scribbled(crop, rng)),
        ("black JPEG", "jpg", lambda crop: half_painted(crop, 0)),
        ("white JPEG", "jpg", lambda crop: half_painted(crop, 255)),
    ):
        saved = {
            f"{i}.{extension}": picture(damage(c), extension).data for i, c in enumerate(crops)
        }
        files["cues"] = zipped(saved).data
        shares[name] = recall(
            **base, cues={"uploads": ["cues"], "sources": [*range(len(crops))]}
        ).exact
    return {name: exact / len(crops) for name, exact in shares.items()}


def test_damaged_crops_bring_back_their_own_picture():
    for name, share in recalled_shares(overlapping_crops()).items():
        assert share >= (0.95 if "JPEG" in name else 0.98), name


@pytest.mark.parametrize("similarity", ["robust", "dot"])
@pytest.mark.parametrize("side", [3, 40, 300])
def test_the_default_beta_recalls_at_any_size(similarity, side):
    result = recall(
        patterns=SMALL | {"shape": [side, side]}, similarity=similarity, cues={"noise": 0}
    )
    assert (result.rule, result.tones, result.exact) == ("continuous", "color", 8)


def test_noise_replaces_its_share_of_whole_pixels():
    pictures = PictureSet.of(np.full((1, 100, 100, 3), 0.5, np.float32), ["gray"])
    rng, sources = np.random.default_rng(0), np.zeros(1, np.intp)
    changed = noisy_copies(pictures, sources, rng, noise=0.3).values.reshape(-1, 3) != 0.5
    assert changed.any(axis=1).mean() == changed.all(axis=1).mean() == pytest.approx(0.3, abs=0.02)
    assert np.sum(noisy_copies(pictures, sources, rng, flips=7).values != 0.5) == 21


def test_a_low_beta_blends_and_a_high_one_chooses():
    result = recall(patterns=SMALL, beta=1e-6)
    assert result.outcomes == {"mixture": 8}
    assert [each.weight for each in result.recalls[0].weights] == pytest.approx(
        [1 / 8] * 5, abs=1e-4
    )
    curve = sweep(patterns=SMALL, over={"parameter": "beta"}, trials=2).curve
    assert (curve[0].exact_share, curve[-1].exact_share) == (0, 1)
    assert train(patterns=SMALL, beta=0.5).stable == 0


def test_a_cue_of_another_picture_is_named_so():
    files = {name: picture(PHOTOS[name]).data for name in ("cat", "coffee")}
    cues = {"uploads": ["cat"], "sources": [1]}
    (run,) = recall(files=files, patterns={"uploads": list(files)}, cues=cues).recalls
    assert (run.outcome, run.nearest_label, run.source_label) == ("other_pattern", "cat", "coffee")


def test_a_darker_cue_that_goes_astray_is_sent_to_the_similarity_that_finds_it():
    files = {name: picture(photo // 3).data for name, photo in PHOTOS.items()}
    cues = {"uploads": [*files], "sources": [*range(8)]}
    result = recall(files=files, patterns=SMALL, cues=cues)
    assert result.exact < 8
    assert any('Try the similarity "dot"' in note for note in result.notes)
    assert recall(files=files, patterns=SMALL, cues=cues, similarity="dot").exact == 8


def test_a_transparent_part_of_a_photograph_is_hidden():
    cue = np.dstack([PHOTOS["coffee"], np.zeros((256, 256), np.uint8)])
    cue[:20] = np.dstack([PHOTOS["cat"][:20], np.full((20, 256), 255)])
    for tones in ("color", "gray", "two"):
        patterns = {"name": "photos", "tones": tones}
        result = recall(
            files={"cue": picture(cue).data}, patterns=patterns, cues={"uploads": ["cue"]}
        )
        assert (result.recalls[0].nearest_label, result.exact) == ("cat", 1)


def test_a_stored_memory_keeps_its_pictures_and_settings():
    patterns = {
        "values": np.random.default_rng(0).random((3, 4, 5, 3)).tolist(),
        "labels": [*"abc"],
    }
    file = job("train", patterns=patterns, beta=50, similarity="dot").artifacts["memory.npz"]
    assert np.load(io.BytesIO(file))["version"] == 2
    fields = {"files": {"m": file}, "memory": {"upload": "m"}}
    result = recall(**fields)
    assert (result.beta, result.similarity, result.recalls[2].source_label) == (50, "dot", "c")
    states = last_states(**fields, beta=1e4)
    np.testing.assert_array_equal(states, np.float32(patterns["values"]).reshape(3, -1))
    with pytest.raises(InputError, match="a temperature"):
        recall(**fields, dynamics={"temperature": 0.5})


def test_tones_follow_the_pictures_and_the_settings():
    files = {name: picture(PHOTOS[name], "avif").data for name in ("cat", "coffee")}
    files |= {"gray": picture(PHOTOS["camera"], "jpg").data, "f": picture(painted(0, 255)).data}

    def tones(*names, task=recall, **fields):
        return task(files=files, patterns={"uploads": names, "shape": [32, 32]}, **fields).tones

    assert [tones("gray", "cat"), tones("gray"), tones("f")] == ["color", "gray", "two"]
    assert tones("cat", rule="hebb") == tones("cat", dynamics={"update": "async"}) == "two"
    assert [tones("cat", task=sweep), tones("f", task=sweep), tones("f", beta=5)] == [
        "color",
        "two",
        "gray",
    ]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"rule": "hebb", "beta": 2}, 'the rule "hebb"'),
        ({"patterns": SMALL | {"tones": "gray"}, "outputs": ["landscape.png"]}, "landscape"),
        ({"patterns": {"values": [[[0.5, 1]], [[0.5]]]}}, "Picture 1 is 1 × 1"),
        ({"patterns": {"values": [[0.5, -0.5]]}}, "go from -0.5 to 0.5"),
        ({"patterns": {"values": [[0, 1]], "labels": ["a", "b"]}}, "needs 1"),
        ({"cues": {"values": [[0.5] * 25]}}, "have grays"),
    ],
)
def test_what_cannot_work_is_refused_with_the_cause(fields, words):
    with pytest.raises((InputError, ValidationError), match=words):
        recall(**fields)


@pytest.mark.parametrize(
    ("array", "shape", "tones"),
    [
        (np.eye(4)[None].repeat(2, 0), (2, 4, 4), "two"),
        (np.ones((6, 5, 3), bool), (6, 5, 3), "two"),
        (np.arange(72, dtype="u1").reshape(2, 36), (2, 6, 6), "gray"),
        (np.asfortranarray(PHOTOS["cat"][:9, :7] / 255), (1, 9, 7, 3), "color"),
    ],
)
def test_an_npy_file_is_stored_as_it_is(array, shape, tones):
    fields = {"files": {"a": npy(array)}, "patterns": {"uploads": ["a"]}}
    expected = array.reshape(shape)
    expected = {"two": expected * 2 - 1, "gray": expected, "color": expected * 255}[tones]
    patterns = stored(**fields)
    assert train(**fields).tones == tones
    np.testing.assert_allclose(
        patterns * (255 if patterns.dtype == "f4" else 1), expected, atol=1e-4
    )


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (npy(np.ones((9, 9)))[:-8], "cut short"),
        (npy(np.array(["a"])), "real numbers"),
        (npy(np.full((1, 2, 2), np.nan)), "NaN"),
        (npy(np.ones((1, 2, 2, 2))), "has the shape"),
        (npy(np.ones((0, 4))), "has the shape"),
        (npy(np.ones((4, 0))), "has the shape"),
    ],
)
def test_an_unusable_npy_file_is_refused(data, words):
    with pytest.raises(InputError, match=words):
        train(files={"a": data}, patterns={"uploads": ["a"]})


@pytest.mark.parametrize("name", PHOTOS)
def test_a_cut_photograph_is_no_negative_and_paint_does_not_change_the_rest(name):
    photo, index = PHOTOS[name], list(PHOTOS).index(name)
    cues = {f"c{level}": picture(half_painted(photo, level)) for level in (0, 128, 255)}
    cues["whole"] = picture(photo)
    patterns = {"name": "photos", "tones": "two"}
    spec = SPEC.validate_python(
        {"kind": "hopfield.recall", "patterns": patterns, "cues": {"uploads": [*cues]}}
    )
    memories, _ = load_memories(spec, Context())
    own, gray = memories[0].patterns.states[index], photo.mean(axis=2).ravel()
    assert gray[own > 0].mean() < gray[own < 0].mean()
    *others, whole = load_cues(spec, memories, Context(cues))[0].states
    assert np.mean(whole == own) > 0.99
    for state in others:
        np.testing.assert_array_equal(state[: len(own) // 2], whole[: len(own) // 2])


def test_a_cut_photograph_looks_the_same_in_both_themes():
    fields = {
        "patterns": {"uploads": ["a"], "tones": "two"},
        "outputs": ["patterns.png", "patterns.json"],
    }
    light, dark = (
        job(
            "train", {"a": picture(PHOTOS["camera"]).data}, view={"theme": theme}, **fields
        ).artifacts
        for theme in ("light", "dark")
    )
    middles = [frames(each["patterns.png"])[0][0][200:400, 260:460] for each in (light, dark)]
    np.testing.assert_array_equal(*middles)
    assert json.loads(light["patterns.json"])["photographs"]
    assert np.load(io.BytesIO(light["memory.npz"]))["version"] == 1


@pytest.mark.parametrize(("format", "tolerance"), [("gif", 6), ("webp", 4)])
def test_the_animation_ends_on_the_stored_colors(format, tolerance):
    colors = np.array([[200, 40, 40], [30, 90, 210]], np.uint8)
    values = np.broadcast_to(colors[:, None, None], (2, 8, 8, 3)).tolist()
    fields = {
        "patterns": {"values": values},
        "cues": {"hide": "top"},
        "outputs": [f"recall.{format}"],
    }
    shown = frames(job("recall", **fields).artifacts[f"recall.{format}"])
    first, last = (shown[at][0][170:200, 440:520].mean(axis=(0, 1)) for at in (0, -1))
    assert np.ptp(first) < 10  # the hidden half is gray
    np.testing.assert_allclose(last, colors[1], atol=tolerance)


@pytest.mark.parametrize(
    "view", [{"width": 160, "height": 120}, {"width": 400, "height": 700, "text_scale": 3}]
)
@pytest.mark.parametrize("shape", [[1, 40], [30, 20]])
def test_every_picture_can_be_drawn_on_any_page(view, shape):
    fields = {"patterns": SMALL | {"shape": shape}, "view": view}
    stills = [f"{name}.png" for name in ("recall", "steps", "energy", "overlap", "errors")]
    sweeps = {"outputs": ["sweep.gif", "sweep.png", "overlap.png"], "trials": 1}
    over = {"parameter": "beta", "values": [1, 10]}
    for output in (
        job("train", **fields, outputs=["patterns.png", "overlaps.png"]),
        job("recall", **fields, beta=3, cues={"random": 2}, outputs=["recall.gif", *stills]),
        job("sweep", **fields, **sweeps, over=over),
        job("sweep", **fields, **sweeps, over={"values": [0, 0.5]}, and_over=over),
    ):
        for name, data in output.artifacts.items():
            if name != "memory.npz":
                assert frames(data)[0][0].shape == (view["height"], view["width"], 3)
