"""Comparisons, regression and a user's own network."""

from io import BytesIO

import httpx
import numpy as np
from playwright.sync_api import expect

from tests.web.visitor import DATA, link

QUICK = {"kind": "mlp.train", "training": {"steps": 300}, "outputs": ["loss.png"]}


def in_run(visitor, number, role, name):
    return visitor.find("group", f"Run {number}").get_by_role(role, name=name, exact=True)


def names(job):
    return [run["name"] for run in job["result"]["runs"]]


def test_runs_are_named_after_what_they_change_also_once_reopened(studio):
    visitor = studio(link(QUICK))
    visitor.choose("Job", "Compare")
    in_run(visitor, 3, "textbox", "Name").fill("Deep")
    visitor.click("Add a run")
    in_run(visitor, 4, "textbox", "Hidden layers").fill("3, 3")
    visitor.click("Remove run 2")
    job = visitor.run()

    assert names(job) == ["No hidden layer", "Deep", "3–3 units"]
    assert [run["network"]["hidden"] for run in job["spec"]["runs"]] == [[], [16, 16], [3, 3]]
    expect(visitor.report.get_by_role("listitem").first).to_contain_text("Not separated")
    expect(visitor.find("button", "Add a layer")).to_have_count(0)

    visitor.open(job["id"])
    in_run(visitor, 1, "textbox", "Hidden layers").fill("5")
    visitor.find("combobox", "Activation").select_option("ReLU")
    again = visitor.run()
    assert names(again) == ["5 units", "Deep", "3–3 units"]
    assert {run["network"]["activation"] for run in again["spec"]["runs"]} == {"relu"}


def test_an_examples_runs_lose_their_claims_and_one_that_diverges_says_so(studio, url):
    examples = httpx.get(f"{url}/v1/examples", trust_env=False).json()["items"]
    (spec,) = (each["spec"] for each in examples if each["name"] == "lecture-learning-rate")
    visitor = studio(link(spec | {"outputs": ["loss.png"]}))
    in_run(visitor, 1, "spinbutton", "Learning rate").fill("0.1")
    job = visitor.run()

    assert names(job) == [f"Learning rate: {rate}" for rate in (0.1, 0.2, 3, 30)]
    expect(visitor.report).to_contain_text("Learning rate: 30: Diverged")


def test_a_regression_reports_its_fit_with_extra_inputs(studio):
    visitor = studio(link(QUICK))
    visitor.choose("Set", "Sine")
    visitor.unfold("Training")
    visitor.find("checkbox", "Sines").check()
    visitor.find("slider", "Test share").fill("0.2")
    job = visitor.run()

    assert job["spec"]["network"]["extra_inputs"] == ["sines"]
    training, test = (int(job["result"][name] * 1000) / 1000 for name in ("r2", "test_r2"))
    expect(visitor.verdict).to_contain_text(f"R² is {training:.3f} in training, {test:.3f} in test")
    expect(visitor.report).to_contain_text("Test RMSE")


def test_a_tables_target_is_fitted(studio):
    visitor = studio(link(QUICK))
    visitor.choose(DATA, "Table")
    rows = (f"{x / 7},{x % 5 / 3},{2.5 * x + 0.1}" for x in range(40))
    visitor.drop({"prices.csv": "\n".join(["area,age,price", *rows]).encode()})
    visitor.find("combobox", "Or a target: the column of numbers to fit").select_option("price")
    visitor.run()
    expect(visitor.report).to_contain_text("prices.csv, target: priceFittedR² is 0.99")


def test_a_dropped_layers_file_is_drawn(studio):
    labels, file = np.arange(40) % 2, BytesIO()
    inputs = np.random.default_rng(0).normal(size=(40, 2))
    np.savez(
        file, labels=labels, predictions=labels, input=inputs, out=inputs + 9 * labels[:, None]
    )
    visitor = studio()
    visitor.choose("Job", "Your net")
    visitor.click("Run")
    expect(visitor.shown(".error")).to_have_text("Drop a layers file first.")
    visitor.drop({"net.npz": file.getvalue(), "other.npz": b"x"})
    expect(visitor.find("alert")).to_contain_text("other.npz was left out")
    visitor.run()

    expect(visitor.report).to_contain_text("net.npzDrew 2 stages100% of the points are right.")
    expect(visitor.report.get_by_role("listitem").nth(1)).to_contain_text("separation 100%")
    expect(visitor.find("img", "The figure separation.png")).to_be_visible()
