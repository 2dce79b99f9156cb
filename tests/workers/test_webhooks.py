import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from standardwebhooks import Webhook

from neuroreel_engine.errors import InputError
from neuroreel_workers.background import webhooks
from neuroreel_workers.records import Delivery
from neuroreel_workers.settings import Settings
from neuroreel_workers.store import batches, deliveries, jobs
from tests.service import wait_until
from tests.workers.setups import SECRET, finish_next, opened, submit, submit_batch

NEW_SECRET = "whsec_YSBzZWNvbmQgc2VjcmV0LCB0byByZXBsYWNlIHRoZSBmaXJzdA=="


@contextmanager
def receiver(*statuses):
    """Answer with each status in turn, and then always with the last."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            received.append((body, dict(self.headers)))
            self.send_response(statuses[min(len(received), len(statuses)) - 1])
            self.send_header("location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/hook", received
        finally:
            server.shutdown()


def wait_for_state(backends, job, state):
    wait_until(lambda: jobs.read(backends, "ada", job.id).webhook.state == state)
    return jobs.read(backends, "ada", job.id).webhook


def test_a_delivery_is_retried_after_a_restart_and_signed_with_each_secret(place):
    settings = {"webhook_retry_seconds": 0.5, "webhook_secrets": f"ada:{SECRET},ada:{NEW_SECRET}"}
    with receiver(500, 204) as (url, received):
        with opened(place, **settings) as backends, webhooks.sending(backends):
            job = submit(backends, webhook={"url": url})
            assert job.webhook == Delivery("waiting", 0, None)
            finish_next(backends)
            wait_until(lambda: jobs.read(backends, "ada", job.id).webhook.attempts)
        with opened(place, **settings) as backends, webhooks.sending(backends):
            assert wait_for_state(backends, job, "delivered") == Delivery("delivered", 2, None)
    assert received[0][1]["webhook-id"] == received[1][1]["webhook-id"]
    for secret in (SECRET, NEW_SECRET):
        payload = Webhook(secret).verify(*received[1])
        assert payload["type"] == "job.succeeded"
        assert payload["data"] == {"id": job.id, "status": "succeeded"}


def test_a_redirect_is_not_followed_and_the_tries_come_to_an_end(tmp_path):
    with (
        receiver(307) as (url, received),
        opened({"data_dir": tmp_path}, webhook_retry_seconds=1e-6) as backends,
        webhooks.sending(backends),
    ):
        job = jobs.cancel(backends, "ada", submit(backends, webhook={"url": url}).id)
        delivery = wait_for_state(backends, job, "failed")
    assert delivery == Delivery("failed", len(received), "The receiver answered 307.")
    assert len(received) == deliveries.MAX_ATTEMPTS


def test_two_senders_announce_a_batch_once_while_another_receiver_hangs(backends):
    with (
        socket.create_server(("127.0.0.1", 0)) as deaf,
        receiver(200) as (url, received),
        webhooks.sending(backends),
        webhooks.sending(backends),
    ):
        stuck = submit(backends, webhook={"url": f"http://127.0.0.1:{deaf.getsockname()[1]}"})
        finish_next(backends)
        with deaf.accept()[0]:
            batch = submit_batch(backends, 2, webhook_url=url)
            finish_next(backends)
            batches.cancel(backends, "ada", batch.id)
            wait_until(lambda: batches.read(backends, "ada", batch.id).webhook.attempts)
            assert jobs.read(backends, "ada", stuck.id).webhook == Delivery("pending", 0, None)
    [request] = received
    assert Webhook(SECRET).verify(*request)["data"] == {"id": batch.id, "status": "canceled"}


def test_a_host_withdrawn_since_the_submit_is_not_called(tmp_path):
    place = {"data_dir": tmp_path}
    with receiver(200) as (url, received):
        with opened(place) as backends:
            job = jobs.cancel(backends, "ada", submit(backends, webhook={"url": url}).id)
        with opened(place, webhook_hosts="") as backends, webhooks.sending(backends):
            error = wait_until(lambda: jobs.read(backends, "ada", job.id).webhook.last_error)
    assert "NEUROREEL_WEBHOOK_HOSTS" in error
    assert received == []


@pytest.mark.parametrize(
    ("listed", "url", "allowed"),
    [
        ("", "http://localhost/", False),
        ("LocalHost", "http://localhost:81/", True),
        ("localhost:443", "https://localhost/", True),
        ("localhost:443", "http://localhost/", False),
        ("localhost", "http://localhost@127.0.0.1/", False),
        ("localhost", "http://sub.localhost/", False),
        ("[::1]", "http://[::1]:81/", True),
    ],
)
def test_only_a_listed_host_is_allowed(listed, url, allowed):
    settings = Settings(webhook_hosts=listed, webhook_secrets=f"ada:{SECRET}")
    with pytest.raises(InputError, match="WEBHOOK_SECRETS" if allowed else "WEBHOOK_HOSTS"):
        deliveries.check_allowed(settings, "someone-without-a-secret", url)
