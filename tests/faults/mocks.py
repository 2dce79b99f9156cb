"""Servers that the tests cannot run for real."""

import math
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from tests.servers import s3_variables


@contextmanager
def s3_that_answers_writes_with(status, code="", pause=0, times=math.inf):
    """Give the variables that reach it, and the headers of each write.

    After so many `times`, it takes them. Its bucket lists nothing. A read pauses before its body,
    and for the key "late" before all.
    """
    writes = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"  # Otherwise each write waits a second for "100 Continue".

        def answer(self, status=200, body="", pause=0):
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Connection", "close")
            with suppress(ConnectionError):
                self.end_headers()
                time.sleep(pause)
                self.wfile.write(body.encode())

        def do_HEAD(self):
            self.answer()

        def do_GET(self):
            time.sleep(pause if self.path.endswith("late") else 0)
            self.answer(body="<ListBucketResult/>", pause=pause)

        def do_PUT(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            writes.append(self.headers)
            if len(writes) > times:
                self.answer()
            else:
                self.answer(status, code and f"<Error><Code>{code}</Code></Error>")

        def log_message(self, *_): ...

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield s3_variables(server.server_port), writes
        finally:
            server.shutdown()
