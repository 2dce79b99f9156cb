"""Real Redis, PostgreSQL and S3 servers, on loopback.

    with real_servers() as servers:
        with serving(tmp_path, env=servers.s3.env, **servers.fresh_settings()) as service: ...

Each server can be killed and started again at the same address. A test is skipped if a server's
program is not installed.
"""

import json
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import boto3
import psutil
import psycopg
import pytest
import redis
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.ports import free_port
from tests.service import alive, frozen, wait_until


def program(name):
    debian = map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin", *debian]))
    return found or pytest.skip(f"{name} is not installed")


class Server:
    """Subclasses give `command`. Leaving the block removes the server's files."""

    user = None
    variables = None

    def __enter__(self):
        self.port = free_port()
        self.process = None
        with ExitStack() as stack:
            # pytest's own folders are closed to other users, and too long for a socket's name.
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            stack.callback(self.kill)
            self.start()
            self._exit = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._exit.close()

    def start(self):
        log = self.folder / "log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                self.command(),
                cwd=self.folder,
                env=os.environ | (self.variables or {}),
                stdout=output,
                stderr=output,
                user=self.user,
            )

        def ready():
            assert self.process.poll() is None, log.read_text()
            return self.answers()

        wait_until(ready)

    def answers(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True

    @contextmanager
    def frozen(self):
        parent = psutil.Process(self.process.pid)
        with frozen([parent]), frozen(parent.children(recursive=True)):
            yield

    def kill(self):
        if self.process and self.process.poll() is None:
            parent = psutil.Process(self.process.pid)
            parent.suspend()  # So that it forks no more.
            family = [*parent.children(recursive=True), parent]
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            self.process.wait()
            wait_until(lambda: not alive(family))


class Redis(Server):
    """It keeps nothing on disk, so it comes back empty."""

    def __init__(self, *options):
        self._options = options

    def command(self):
        address = ["--bind", "127.0.0.1", "--port", str(self.port)]
        return [program("redis-server"), *address, "--save", "", *self._options]

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"


class TlsRedis(Redis):
    """Its certificate is self-signed, and names only 127.0.0.1."""

    def command(self):
        self.certificate = self.folder / "certificate.pem"
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem"
        names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
        make = [program("openssl"), *request.split(), *names, "-out", self.certificate]
        subprocess.run(make, cwd=self.folder, check=True, capture_output=True)
        files = ["--tls-cert-file", self.certificate, "--tls-key-file", "key.pem"]
        ports = ["--port", "0", "--tls-port", str(self.port)]
        return [*super().command(), *ports, *files, "--tls-auth-clients", "no"]

    def wakeups(self):
        with redis.Redis.from_url(self.url, ssl_ca_certs=self.certificate) as client:
            return client.llen("neuroreel")

    @property
    def url(self):
        return super().url.replace("redis:", "rediss:")


class Postgres(Server):
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None

    def __init__(self, variables=None):
        self.variables = variables

    def command(self):
        data = self.folder / "data"
        if not data.exists():
            initdb = [program("initdb"), data, "-U", "test", "-A", "trust", "-E", "UTF8", "-N"]
            if self.user:
                shutil.chown(self.folder, self.user)
            subprocess.run(initdb, cwd=self.folder, user=self.user, check=True, capture_output=True)
        return [program("postgres"), "-D", data, "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]

    def answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self._url):
            return True

    def fresh_url(self):
        """Make an empty schema, which is far quicker to make and remove than a database."""
        name = f"test_{secrets.token_hex(6)}"
        with psycopg.connect(self._url) as connection:
            connection.execute(f"CREATE SCHEMA {name}")
        return f"{self._url}?options=-csearch_path%3D{name}"

    @contextmanager
    def read_only(self):
        def set_to(value):
            with psycopg.connect(self._url, autocommit=True) as connection:
                connection.execute(f"ALTER SYSTEM SET default_transaction_read_only = {value}")
                connection.execute("SELECT pg_reload_conf()")

        set_to("on")
        try:
            yield
        finally:
            set_to("off")

    def fresh_database(self, encoding="UTF8"):
        name = f"test_{secrets.token_hex(6)}"
        with psycopg.connect(self._url, autocommit=True) as connection:
            options = f"TEMPLATE template0 ENCODING '{encoding}' LOCALE 'C'"
            connection.execute(f"CREATE DATABASE {name} {options}")
        return self._url.removesuffix("postgres") + name

    @property
    def _url(self):
        return f"postgresql://test@127.0.0.1:{self.port}/postgres"


class PgBouncer(Server):
    """All its clients share one session of a new database, a transaction at a time."""

    user = Postgres.user

    def __init__(self, postgres):
        self._database = postgres.fresh_database().rpartition("/")[2]
        self._server_port = postgres.port

    def command(self):
        self.folder.chmod(0o755)
        (self.folder / "pgbouncer.ini").write_text(
            "[databases]\n"
            f"jobs = host=127.0.0.1 port={self._server_port} dbname={self._database} user=test\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n"
        )
        return [program("pgbouncer"), "pgbouncer.ini"]

    @property
    def url(self):
        return f"postgresql://test@127.0.0.1:{self.port}/jobs"


def s3_variables(port):
    return {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": S3.KEY,
        "AWS_SECRET_ACCESS_KEY": S3.SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "no_proxy": "127.0.0.1",
    }


class S3(Server):
    """SeaweedFS, reached through the variables in `env`. It holds writes for its first 15 s."""

    BUCKET = "neuroreel"
    KEY, SECRET = "dummy", "dummysecret"

    def __init__(self):
        self._inner_ports = {part: free_port() for part in ("master", "volume", "filer")}

    def command(self):
        identity = {
            "name": "test",
            "credentials": [{"accessKey": self.KEY, "secretKey": self.SECRET}],
            "actions": ["Admin", "Read", "Write", "List"],
        }
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        return [
            program("weed"),
            "server",
            f"-dir={self.folder}",
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
            *(f"-{part}.port={port}" for part, port in self._inner_ports.items()),
            "-master.telemetry=false",
            "-master.peers=none",
            "-master.volumeSizeLimitMB=256",
            "-volume.max=64",
            f"-filer.localSocket={self.folder}/filer.sock",
            "-s3",
            "-s3.ip.bind=127.0.0.1",
            f"-s3.port={self.port}",
            "-s3.port.iceberg=0",
            f"-s3.config={self.folder}/s3.json",
            f"-s3.localSocket={self.folder}/s3.sock",
        ]

    def answers(self):
        with suppress(BotoCoreError, ClientError), self.client() as client:
            if not client.list_buckets()["Buckets"]:
                client.create_bucket(Bucket=self.BUCKET)
            return client.put_object(Bucket=self.BUCKET, Key="probe", Body=b"Is a volume up?")

    @contextmanager
    def client(self):
        client = boto3.client(
            "s3",
            endpoint_url=self.env["AWS_ENDPOINT_URL"],
            aws_access_key_id=self.KEY,
            aws_secret_access_key=self.SECRET,
            region_name="us-east-1",
            config=Config(retries={"total_max_attempts": 1}, proxies={}),
        )
        yield client
        client.close()

    @property
    def env(self):
        return s3_variables(self.port)

    def fresh_url(self):
        return f"s3://{self.BUCKET}/{secrets.token_hex(6)}"


class Nginx(Server):
    """A proxy with nginx's own limit of 1 MiB on a body, and the service under a path prefix."""

    def __init__(self, service_url):
        self._service_url = service_url

    def command(self):
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (self.folder / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid nginx.pid; events {{}}
            http {{
                access_log off;
                {" ".join(f"{kind}_temp_path {kind};" for kind in kinds)}
                server {{
                    listen 127.0.0.1:{self.port};
                    location / {{ return 404; }}
                    location /tools/neuroreel/ {{
                        proxy_pass {self._service_url}/;
                        proxy_redirect / /tools/neuroreel/;
                    }}
                }}
            }}""")
        return [program("nginx"), "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/tools/neuroreel"


@dataclass(frozen=True)
class Servers:
    redis: Redis
    postgres: Postgres
    s3: S3

    def fresh_settings(self):
        """Give the URLs of an empty service. Only one such service may run at a time."""
        return {
            "database_url": self.postgres.fresh_url(),
            "broker_url": self.redis.url,
            "storage_url": self.s3.fresh_url(),
        }


@contextmanager
def real_servers():
    with Redis() as broker, Postgres() as postgres, S3() as s3:
        yield Servers(broker, postgres, s3)
