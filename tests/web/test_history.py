import re

from playwright.sync_api import expect

from tests.web.visitor import ENDLESS, PATTERNS, SAMPLES, link


def test_the_history_cancels_opens_and_deletes(visit, client):
    name = "<b>mine</b>"
    done = client.run({"kind": "hopfield.recall", "name": name, "rule": "storkey", "seed": 7})
    endless = client.submit(ENDLESS)
    visitor = visit("/#history")

    row = visitor.row(endless.id)
    row.get_by_role("button", name="Cancel").click()
    expect(row).to_contain_text("Canceled")
    row.get_by_role("button", name="Delete").click()
    assert client.job(endless).status == "canceled"
    visitor.click("Delete for good")
    expect(row).to_have_count(0)
    assert endless.id not in [job.id for job in client.jobs()]

    visitor.find("listitem").filter(has_text=name).get_by_role("button", name="Open").click()
    expect(visitor.report).to_contain_text("Storkey")
    expect(visitor.find("spinbutton", "Seed")).to_have_value("7")
    again = visitor.run()
    assert [each["sha256"] for each in again["artifacts"]] == [a.sha256 for a in done.artifacts]


def test_a_job_of_a_kind_without_settings_still_opens(visit, client):
    model = client.run({"kind": "mlp.train", "outputs": []})
    job = client.run({"kind": "mlp.predict", "model": model, "points": [[0, 1], [1, 0]]})
    visitor = visit("/#history")
    visitor.open(job.id)

    expect(visitor.report).to_contain_text("2 rows got a class")
    expect(visitor.page.get_by_role("link", name="predictions.csv")).to_be_visible()
    assert model.id in visitor.copy("Copy as Python")


def test_opening_a_job_that_an_edit_started_shows_its_progress(visit, client):
    sweep = {"kind": "hopfield.sweep", "patterns": {"name": "random", "units": 2000}}
    slow = {"dynamics": {"temperature": 1, "update": "async", "max_steps": 1000}, "trials": 50}
    visitor = visit(link(sweep | slow))
    with visitor.page.expect_response("**/v1/jobs") as caught:
        visitor.find("spinbutton", "Seed").fill("1")
    job_id = caught.value.json()["id"]
    with visitor.page.expect_response("**/spec"):
        visitor.open(job_id)

    progress = visitor.find("progressbar")
    expect(progress).to_have_attribute("value", re.compile(r"."))
    expect(progress).not_to_have_attribute("value", progress.get_attribute("value"))
    assert client.job(job_id).status == "running"
    visitor.click("Cancel")
    expect(visitor.find("heading", "Canceled")).to_be_visible()


def test_rows_and_results_name_the_data_the_label_and_the_verdict(visit, client):
    dataset = {"upload": client.upload(SAMPLES / "tables/clean.csv")}
    table = client.run({"kind": "mlp.train", "dataset": dataset, "outputs": []})
    text = client.run({"kind": "hopfield.recall", "patterns": {"text": "HI"}, "outputs": []})
    visitor = visit("/#history")
    for job, subject, verdict in [
        (table, "clean.csv, label: kind", "Separated"),
        (text, "“HI”", "Recalled"),
    ]:
        visitor.go("History")
        expect(visitor.row(job.id)).to_contain_text(subject)
        expect(visitor.row(job.id).locator(".status")).to_have_text(verdict)
        visitor.open(job.id)
        expect(visitor.report).to_contain_text(subject + verdict)


def test_a_double_click_on_delete_only_asks(visit, client):
    job = client.run({"kind": "hopfield.recall", "outputs": []})
    visitor = visit("/#history")
    visitor.row(job.id).get_by_role("button", name="Delete").dblclick()
    # On a phone the dialog's own button can appear under the second click.
    visitor.find("button", "Delete for good").dispatch_event("click", {"detail": 2})
    visitor.click("Keep")

    expect(visitor.find("alertdialog")).to_have_count(0)
    assert client.job(job).status == "succeeded"


def test_deleting_takes_the_result_off_show_and_uploads_can_go_too(studio, client):
    names = ["clean.png", "cmyk.jpg"]
    visitor = studio("/#memory")
    visitor.choose(PATTERNS, "Pictures")
    visitor.drop({name: (SAMPLES / "pictures" / name).read_bytes() for name in names})
    expect(visitor.shown(".files li")).to_have_text(names)

    def check_that_the_result_goes(delete):
        job = visitor.run()
        visitor.go("History")
        delete(job["id"]).click()
        visitor.click("Delete for good")
        expect(visitor.row(job["id"])).to_have_count(0)
        visitor.go("Memory")
        expect(visitor.find("heading", "This job was deleted")).to_be_visible()
        expect(visitor.shown(":is([href*=artifacts], [src*=artifacts], canvas)")).to_have_count(0)

    check_that_the_result_goes(lambda id: visitor.row(id).get_by_role("button", name="Delete"))
    check_that_the_result_goes(lambda _: visitor.find("button", "Delete all jobs"))
    visitor.go("History")
    expect(visitor.find("heading", "No jobs yet")).to_be_visible()

    newest = visitor.find("list", "Uploads").get_by_role("listitem").first
    expect(newest).to_contain_text("cmyk.jpg")
    newest.get_by_role("button", name="Delete").click()
    visitor.click("Delete for good")
    expect(newest).to_contain_text("clean.png")
    visitor.click("Delete all uploads")
    visitor.click("Delete for good")
    expect(visitor.find("list", "Uploads")).to_have_count(0)
    assert [*client.uploads()] == [*client.jobs()] == []
    visitor.go("Memory")
    expect(visitor.shown(".files li")).to_have_text(["A deleted file"] * 2)


def test_a_job_that_another_program_deleted_goes_off_show(visit, client):
    visitor = visit("/#memory")
    client.delete(visitor.run()["id"])
    visitor.go("Gallery")
    visitor.go("Memory")
    expect(visitor.find("heading", "This job was deleted")).to_be_visible()
    visitor.forgive(404)
