import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.api.calls import QUICK, connect, listed, problem, run, submit, submit_batch
from tests.servers import Postgres
from tests.service import cluster, wait_until

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_a_service_without_a_worker_is_alive_but_not_ready(local):
    assert local.get("/healthz").json() == {"status": "ok"}
    assert problem(local.get("/readyz"), 503)["detail"].endswith("It lacks: worker.")


def test_an_outage_of_the_database_is_a_503_and_loses_no_waiting_caller(tmp_path):
    with (
        Postgres() as postgres,
        cluster(tmp_path, worker_count=0, database_url=postgres.fresh_url()) as service,
        connect(service.url) as http,
        ThreadPoolExecutor() as pool,
    ):
        impatient, patient = (
            pool.submit(submit, http, QUICK, headers={"Prefer": f"wait={seconds}"})
            for seconds in (3, 60)
        )
        wait_until(lambda: len(listed(http)) == 2)
        postgres.kill()
        refused = http.post("/v1/jobs", json=QUICK)
        problem(refused, 503)
        assert int(refused.headers["retry-after"]) > 0
        assert "database" in problem(http.get("/readyz"), 503)["detail"]
        assert http.get("/healthz").status_code == 200
        assert impatient.result()["status"] == "queued"

        postgres.start()
        wait_until(lambda: http.get("/v1/jobs").is_success)
        for id in listed(http):
            http.post(f"/v1/jobs/{id}/cancel")
        assert patient.result()["status"] == "canceled"


def test_metrics_show_the_depth_of_the_queue(local):
    submit_batch(local, [QUICK] * 7)
    families = text_string_to_metric_families(local.get("/metrics").text)
    values = {sample.name: sample.value for family in families for sample in family.samples}
    assert values["neuroreel_queue_depth"] == 7


def test_the_docs_load_nothing_from_elsewhere(local):
    links = re.findall(r'(?:src|href)="([^"]+)"', local.get("/docs").text)
    assert any(link.endswith(".js") for link in links)
    for link in links:
        assert re.fullmatch(r"\w[\w./-]*", link)
        assert local.get(link).status_code == 200


def test_the_page_runs_only_its_own_scripts(local):
    page = local.get("/")
    assert page.headers["content-type"].startswith("text/html")
    assert page.content == local.get("/web/index.html").content
    rules = [rule.split() for rule in page.headers["content-security-policy"].split(";")]
    policy = {name: sources for name, *sources in rules}
    assert (policy["default-src"], policy["script-src"]) == (["'none'"], ["'self'"])
    assert {"blob:", "data:"} <= set(policy["img-src"])


def test_nothing_beside_the_page_folder_is_served(local):
    problem(local.get("/web/%2e%2e/app.py"), 404)


def test_the_gallery_is_the_examples_folder(local):
    gallery = {each["name"]: each["spec"] for each in local.get("/v1/examples").json()["items"]}
    assert "classic-spirals" in gallery
    assert gallery == {path.stem: json.loads(path.read_bytes()) for path in EXAMPLES.glob("*.json")}


def test_an_api_process_loads_neither_numba_nor_matplotlib(service, ada):
    def libraries(command):
        paths = [each.path for process in command.family() for each in process.memory_maps()]
        return {name for name in ("numba", "matplotlib") for path in paths if f"/{name}/" in path}

    # Draw now: the pool child that drew an earlier SVG may have been replaced.
    run(ada, {"kind": "hopfield.recall", "outputs": ["energy.svg"]})
    assert libraries(service.workers[0]) == {"numba", "matplotlib"}
    assert libraries(service.apis[0]) == set()
