import os
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.service import serving, wait_until
from tests.web.visitor import ENDLESS, link

AWKWARD = 'it\'s "$(touch run)" `touch run` \\n !! JSON {x} 猫 😀'


def paste(command, text, folder, **variables):
    folder.mkdir()
    variables = os.environ | {"no_proxy": "127.0.0.1"} | variables
    subprocess.run(command, input=text.encode(), cwd=folder, env=variables, check=True, timeout=120)
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def start_endless_training(visitor):
    visitor.unfold("Training")
    visitor.find("checkbox", "Early stop").uncheck()
    visitor.find("spinbutton", "Steps").fill("10000000")


def test_the_copied_curl_and_python_give_the_gif_that_the_page_gives(visit, tmp_path):
    visitor = visit(color_scheme="dark")
    visitor.take_manual_control()
    visitor.unfold("Picture")
    visitor.find("textbox", "Title").fill(AWKWARD)
    visitor.find("spinbutton", "Frames per move").fill("4")
    visitor.find("checkbox", "Loop").uncheck()
    job = visitor.run()
    assert job["spec"]["view"]["title"] == AWKWARD
    with visitor.page.expect_download() as caught:
        visitor.page.get_by_role("link", name="warp.gif").click()
    gif = Path(caught.value.path()).read_bytes()
    assert gif.startswith(b"GIF89a")

    names = {artifact["name"] for artifact in job["artifacts"]}
    by_curl = paste(["sh"], visitor.copy("Copy as curl"), tmp_path / "curl")
    python = visitor.copy("Copy as Python")
    assert "pip install ." in python
    by_python = paste([sys.executable], python, tmp_path / "python")
    assert (set(by_curl), set(by_python)) == (names | {"job.json"}, names)
    assert by_curl["warp.gif"] == by_python["warp.gif"] == gif


def test_the_copied_curl_outwaits_the_services_own_wait(visit, tmp_path):
    curl = visit("/#memory").copy("Copy as curl")
    # With no wait at all, every job takes longer than the service waits.
    assert "wait=30" in curl
    assert "recall.gif" in paste(["sh"], curl.replace("wait=30", "wait=0"), tmp_path / "out")


def test_the_copied_curl_fails_aloud_if_its_job_does_not_succeed(visit, client, tmp_path):
    curl = visit(link(ENDLESS | {"name": "By curl"})).copy("Copy as curl")
    shell = ["sh", "-c", curl + 'echo "The shell goes on after $?"']
    variables = os.environ | {"no_proxy": "127.0.0.1"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(shell, cwd=tmp_path, env=variables, **pipes) as process:
        client.cancel(
            wait_until(lambda: [job for job in client.jobs() if job.name == "By curl"])[0]
        )
        printed, complaint = process.communicate(timeout=120)
    assert printed == "The shell goes on after 1\n"
    assert '"status":"canceled"' in complaint


def test_a_running_job_starts_once_shows_progress_and_is_canceled(visit, client):
    visitor = visit()
    visitor.take_manual_control()
    start_endless_training(visitor)
    with visitor.submitting() as job:
        visitor.find("button", "Run").dblclick()
        expect(visitor.shown(".working")).to_contain_text("Training")
        assert 0 <= float(visitor.find("progressbar").get_attribute("value")) < 1
        visitor.click("Cancel")

    assert job["status"] == "canceled"
    assert next(client.jobs()).id == job["id"]
    expect(visitor.find("heading", "Canceled")).to_be_visible()


def test_a_job_that_an_edit_started_gives_way_to_the_next_edit(visit, client):
    visitor = visit()
    visitor.take_manual_control()
    start_endless_training(visitor)
    visitor.find("checkbox", "On every change").check()
    with visitor.page.expect_response("**/v1/jobs") as first:
        visitor.find("spinbutton", "Seed").fill("1")
    with visitor.submitting() as second:
        visitor.find("checkbox", "Early stop").check()

    assert second["status"] == "succeeded"
    assert client.job(first.value.json()["id"]).status == "canceled"


@pytest.fixture
def guarded_url(chromium, tmp_path):
    with serving(tmp_path / "data", api_keys="ada:a-long-secret-key") as service:
        yield service.url


def test_the_page_asks_for_a_key_again_after_not_now_and_never_copies_it(
    visit, guarded_url, tmp_path
):
    visitor = visit(f"{guarded_url}/#memory")
    visitor.click("Run")
    visitor.click("Not now")
    expect(visitor.find("button", "Enter a key")).to_be_visible()
    visitor.find("link", "History").click()
    visitor.click("Not now")
    visitor.click("Enter a key")
    key = visitor.page.get_by_label("API key")
    key.fill("wrong")
    key.press("Enter")
    expect(visitor.find("dialog")).to_contain_text("This key is not known")
    key.fill("a-long-secret-key")
    key.press("Enter")
    expect(visitor.find("heading", "No jobs yet")).to_be_visible()
    visitor.go("Memory")
    visitor.click("Run")
    expect(visitor.report).to_contain_text("came back exactly")
    visitor.forgive(401)

    curl = visitor.copy("Copy as curl")
    assert "secret" not in curl + visitor.copy("Copy as Python") + visitor.page.url
    assert "recall.gif" in paste(["sh"], curl, tmp_path / "out", NEUROREEL_KEY="a-long-secret-key")
