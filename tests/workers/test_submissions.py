import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from itertools import chain, product

import pytest

from neuroreel_engine.errors import InputError
from neuroreel_engine.specs import SPEC
from neuroreel_engine.specs.hopfield.jobs import HopfieldRecall
from neuroreel_workers.errors import Conflict, KeyReused, NotFound, QueueFull, StorageFull
from neuroreel_workers.storage import keys
from neuroreel_workers.store import attempts, batches, deletions, jobs, submissions, uploads
from neuroreel_workers.store.prepared_specs import prepare
from tests.workers.setups import (
    QUICK,
    finish_next,
    opened,
    prepared,
    stored_keys,
    submit,
    submit_batch,
)

LARGE = {"kind": "hopfield.train", "patterns": {"values": [[1, -1] * 5000], "shape": [100, 100]}}


def listed(backends, owner="ada", **filters):
    return [job.id for job in jobs.list_jobs(backends, owner, **filters).items]


def test_a_job_is_echoed_with_its_defaults_and_any_text(backends):
    odd = "\x01'\"%_\\ 日本語 🧠"
    job = submit(backends, name=odd, metadata={odd: odd})
    assert (job.status, job.name, job.spec["seed"]) == ("queued", odd, 0)
    assert job.spec["metadata"] == {odd: odd}
    assert jobs.read(backends, "ada", job.id) == job


def test_a_large_spec_is_echoed_small_and_kept_whole(backends):
    job = submit(backends, **LARGE)
    whole = b"".join(backends.storage.read(attempts.claim(backends).spec_key))
    assert SPEC.validate_json(whole) == SPEC.validate_python(LARGE)
    values = json.dumps(json.loads(whole)["patterns"]["values"], separators=(",", ":")).encode()
    digest = {"sha256": hashlib.sha256(values).hexdigest(), "size": len(values)}
    assert (job.spec["patterns"]["values"], job.spec["patterns"]["shape"]) == (digest, [100, 100])


def test_metadata_is_echoed_whole_beside_large_data():
    metadata = {"caption": "word " * 1000}
    assert json.loads(prepared(**LARGE, metadata=metadata).shown_json)["metadata"] == metadata


def test_concurrent_submits_with_one_key_make_one_job(backends):
    with ThreadPoolExecutor(50) as threads:
        ids = set(threads.map(lambda _: submit(backends, key="once").id, range(50)))
    assert [*ids] == listed(backends)


def test_a_key_belongs_to_one_owner_and_one_body(backends):
    first = submit(backends, key="k", metadata={"a": 1, "b": 2})
    assert submit(backends, key="k", metadata={"b": 2, "a": 1}).id == first.id
    assert submit(backends, "bo", key="k").id != first.id
    with pytest.raises(KeyReused):
        submit(backends, key="k", seed=1)
    with pytest.raises(KeyReused):
        submit_batch(backends, 1, key="k")


def test_a_retry_finds_its_job_although_a_new_release_has_added_a_field(backends):
    class Later(HopfieldRecall):
        polish: int = 1

    first = submit(backends, key="k")
    again = prepare(Later(**QUICK), backends.settings)
    assert submissions.submit_job(backends, "ada", again, "k") == first


def test_a_full_queue_refuses_new_jobs_but_answers_a_retry(place):
    with opened(place, max_queued_jobs=3) as backends:
        first = submit_batch(backends, 2, key="k")
        with pytest.raises(QueueFull, match="NEUROREEL_MAX_QUEUED_JOBS"):
            submit_batch(backends, 2)
        submit(backends)
        assert submit_batch(backends, 2, key="k") == first
        assert submit(backends, "bo").status == "queued"
        finish_next(backends)
        finish_next(backends)
        assert submit(backends).status == "queued"


def test_a_batch_with_one_bad_job_leaves_nothing_behind(backends):
    specs = [prepared(**LARGE), prepared(**QUICK, memory="job_0")]
    with pytest.raises(NotFound) as refusal:
        submissions.submit_batch(backends, "ada", specs, key="k")
    assert refusal.value.pointer == "/jobs/1/memory"
    deletions.delete_due(backends)
    assert (listed(backends), stored_keys(backends.settings)) == ([], set())
    assert submit(backends, key="k").status == "queued"


def test_an_earlier_job_must_be_a_succeeded_one_of_the_right_kind_and_owner(backends):
    trained = submit(backends, kind="hopfield.train")
    with pytest.raises(Conflict, match="queued"):
        submit(backends, memory=trained.id)
    finish_next(backends)
    with pytest.raises(InputError, match=r"kind mlp\.train"):
        submit(backends, kind="mlp.render", model=trained.id)
    with pytest.raises(NotFound):
        submit(backends, "bo", memory=trained.id)
    with pytest.raises(NotFound):
        submit(backends, memory={"upload": trained.id})
    assert submit(backends, memory=trained.id).status == "queued"


def test_what_an_unfinished_job_needs_cannot_be_deleted(backends):
    table = uploads.create(backends, "ada", "table.csv", BytesIO(b"x,y"))
    trained = submit(backends, kind="mlp.train", dataset={"upload": table.id})
    finish_next(backends)
    render = submit(backends, kind="mlp.render", model=trained.id)
    for module, needed in [(jobs, trained), (uploads, table)]:
        with pytest.raises(Conflict, match=render.id):
            module.delete(backends, "ada", needed.id)
    jobs.cancel(backends, "ada", render.id)
    uploads.delete(backends, "ada", table.id)
    jobs.delete(backends, "ada", trained.id)
    deletions.delete_due(backends)
    assert stored_keys(backends.settings) == set()


def test_a_job_that_reads_only_a_model_does_not_hold_on_to_what_it_was_trained_on(backends):
    picture = uploads.create(backends, "ada", "a.png", BytesIO(b"."))
    submit(backends, kind="hopfield.train", patterns={"uploads": [picture.id]})
    submit(backends, memory=finish_next(backends).id)
    uploads.delete(backends, "ada", picture.id)
    with pytest.raises(NotFound):
        uploads.read(backends, "ada", picture.id)


def test_deleting_gives_back_an_owners_share_of_storage(place):
    with opened(place, max_stored_bytes=1000) as backends:
        first = uploads.create(backends, "ada", "a", BytesIO(bytes(600)))
        with pytest.raises(StorageFull, match="NEUROREEL_MAX_STORED_BYTES"):
            uploads.create(backends, "ada", "b", BytesIO(bytes(600)))
        uploads.delete(backends, "ada", first.id)
        last = uploads.create(backends, "ada", "c", BytesIO(bytes(1000)))
        assert last.sha256 == hashlib.sha256(bytes(1000)).hexdigest()
        deletions.delete_due(backends)
        assert stored_keys(backends.settings) == {keys.upload_key(last.id)}


def test_pages_hold_every_job_once_and_follow_the_filters(backends):
    batch = submit_batch(backends, 5)
    single = submit(backends, kind="hopfield.train")
    submit(backends, "bo")
    finished = finish_next(backends)
    first = jobs.list_jobs(backends, "ada", limit=3)
    second = jobs.list_jobs(backends, "ada", limit=3, cursor=first.next_cursor)
    assert [job.id for job in first.items + second.items] == [single.id, *batch.job_ids[::-1]]
    assert second.next_cursor is None
    assert listed(backends, kind="hopfield.train") == [single.id]
    assert listed(backends, batch=batch.id, status="succeeded") == [finished.id]
    assert listed(backends, "bo", batch=batch.id) == listed(backends, kind="\x00") == []
    with pytest.raises(InputError, match="cursor"):
        jobs.list_jobs(backends, "ada", cursor="f" * 16)


def test_another_owners_things_and_odd_ids_are_not_found(backends):
    batch = submit_batch(backends, 1)
    upload = uploads.create(backends, "ada", "a", BytesIO())
    for call, known in [
        (jobs.read, batch.job_ids[0]),
        (jobs.cancel, batch.job_ids[0]),
        (jobs.delete, batch.job_ids[0]),
        (batches.read, batch.id),
        (batches.cancel, batch.id),
        (uploads.delete, upload.id),
    ]:
        for owner, wanted in [("bo", known), ("ada", "\x00\ud800")]:
            with pytest.raises(NotFound):
                call(backends, owner, wanted)
    assert list(batches.members(backends, "bo", batch.id)) == []


def test_a_token_opens_one_artifact_until_its_job_is_deleted(backends):
    submit(backends)
    job = finish_next(backends)
    [artifact] = job.artifacts
    assert jobs.artifact(backends, artifact.token) == artifact
    for guess in [job.id, artifact.token[:-1], jobs.new_token(job.id), "é\x00", ""]:
        with pytest.raises(NotFound):
            jobs.artifact(backends, guess)
    jobs.delete(backends, "ada", job.id)
    with pytest.raises(NotFound):
        jobs.artifact(backends, artifact.token)


def test_every_mix_of_filters_pages_through_exactly_the_jobs_that_match(backends):
    specs = [prepared(), prepared(kind="hopfield.train")] * 3
    sent = [
        submissions.submit_batch(backends, owner, specs) for owner in ("ad", "ada", "ada", "adam")
    ]
    for _ in range(9):
        attempts.succeed(backends, attempts.claim(backends).attempt, "{}", [])
    jobs.cancel(backends, "ada", sent[1].job_ids[-1])
    own = [jobs.read(backends, "ada", id) for batch in sent[1:3] for id in batch.job_ids][::-1]
    for status, kind, batch in product(
        [None, "queued", "succeeded", "canceled"], [None, "hopfield.train"], [None, *sent[:3]]
    ):
        filters = {"status": status, "kind": kind, "batch": batch and batch.id}
        found, cursor = [], None
        while not found or cursor:
            page = jobs.list_jobs(backends, "ada", limit=2, cursor=cursor, **filters)
            found.append([job.id for job in page.items])
            cursor = page.next_cursor
        assert list(chain(*found)) == [
            job.id
            for job in own
            if status in (None, job.status)
            and kind in (None, job.kind)
            and (batch is None or job.id in batch.job_ids)
        ]
