"""docker-compose.yml without a Docker engine: its own commands and variables, run as processes."""

import json
import os
import re
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import httpx
import psycopg
import pytest
from psycopg import sql

from neuroreel import Client
from tests.client.specs import ANIMATED
from tests.ports import free_port
from tests.servers import Postgres, Server, program
from tests.service import Command, environment, neuroreel, wait_until

ROOT = Path(__file__).parents[2]


@pytest.fixture
def project(tmp_path):
    (tmp_path / "scripts").mkdir()
    for name in ("docker-compose.yml", "scripts/secrets"):
        shutil.copy(ROOT / name, tmp_path / name)
    return tmp_path


def write_secrets(project):
    return subprocess.run([project / "scripts/secrets"], capture_output=True).returncode


def compose_config(project):
    command = [program("docker-compose"), "config", "--format", "json"]
    env = {"PATH": os.environ["PATH"]}
    return subprocess.run(command, cwd=project, env=env, capture_output=True, text=True)


def test_there_is_no_default_secret_and_new_ones_never_replace_old(project):
    assert compose_config(project).returncode != 0
    assert write_secrets(project) == 0
    written = (project / ".env").read_text()

    assert len(set(re.findall(r"[0-9a-f]{48}$", written, re.MULTILINE))) == 5
    assert (project / ".env").stat().st_mode & 0o077 == 0
    assert write_secrets(project) == 1
    assert (project / ".env").read_text() == written


def test_only_the_api_is_published_and_only_on_loopback(project):
    write_secrets(project)
    services = json.loads(compose_config(project).stdout)["services"]
    published = [
        (name, port["host_ip"]) for name in services for port in services[name].get("ports", [])
    ]
    assert published == [("api", "127.0.0.1")]


def test_every_build_keeps_the_extras_that_the_env_file_names(project):
    def extras():
        services = json.loads(compose_config(project).stdout)["services"]
        return {services[name]["build"]["args"]["EXTRAS"] for name in ("migrate", "api", "worker")}

    write_secrets(project)
    assert extras() == {""}
    with (project / ".env").open("a") as file:
        print('EXTRAS="--extra video"', file=file)
    assert extras() == {"--extra video"}


def on_loopback(services, postgres_port):
    """Swap each container's address for a port of this machine, and change nothing else."""
    text = json.dumps(services).replace("0.0.0.0", "127.0.0.1")
    text = re.sub(rf"(?<=[@/])({'|'.join(services)})(?=:\d)", "127.0.0.1", text)
    ports = {str(port): str(free_port()) for port in (6379, 8000, 8080, 8333, 8888, 9333)}
    ports["5432"] = str(postgres_port)
    return json.loads(re.sub(rf"\b({'|'.join(ports)})\b", lambda port: ports[port[0]], text))


def is_healthy(service):
    style, *words = service["healthcheck"]["test"]
    command = ["sh", "-c", *words] if style == "CMD-SHELL" else [program(words[0]), *words[1:]]
    env = environment(service["environment"] | {"no_proxy": "127.0.0.1"})
    return subprocess.run(command, env=env, capture_output=True).returncode == 0


class Container(Server):
    def __init__(self, service, *entry_point):
        self._service, self._entry_point = service, entry_point

    def command(self):
        name, *arguments = *self._entry_point, *self._service["command"]
        variables = [f"{name}={value}" for name, value in self._service["environment"].items()]
        arguments = [argument.replace("/data", str(self.folder)) for argument in arguments]
        return ["env", *variables, program(name), *arguments]

    def answers(self):
        return is_healthy(self._service)


def create_owner(postgres, variables):
    """Do what the PostgreSQL image does with its variables."""
    user = sql.Identifier(variables["POSTGRES_USER"])
    with psycopg.connect(postgres.fresh_url(), autocommit=True) as connection:
        password = variables["POSTGRES_PASSWORD"]
        connection.execute(sql.SQL("CREATE USER {} PASSWORD {}").format(user, password))
        connection.execute(sql.SQL("CREATE DATABASE {0} OWNER {0}").format(user))


def test_the_files_own_commands_and_variables_run_a_job(project):
    write_secrets(project)
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres())
        services = on_loopback(
            json.loads(compose_config(project).stdout)["services"], postgres.port
        )
        create_owner(postgres, services["postgres"]["environment"])
        assert is_healthy(services["postgres"])
        stack.enter_context(Container(services["redis"]))
        stack.enter_context(Container(services["storage"], "weed"))

        def start(name, how):
            env = services[name]["environment"] | {"no_proxy": "127.0.0.1"}
            return how(*services[name]["command"], env=env, data_dir=project / name, workers=1)

        migration = start("migrate", neuroreel)
        assert migration.returncode == 0, migration.stderr
        api = stack.enter_context(start("api", Command))
        stack.enter_context(start("worker", Command))
        wait_until(lambda: is_healthy(services["api"]), seconds=300)

        variables = services["api"]["environment"]
        with Client(api.url, variables["NEUROREEL_API_KEYS"].removeprefix("admin:")) as client:
            assert client.read(client.run(ANIMATED, timeout=60), "recall.gif").startswith(b"GIF")
        assert httpx.get(f"{api.url}/v1/jobs", trust_env=False).status_code == 401
        bucket = f"{variables['AWS_ENDPOINT_URL']}/neuroreel"
        assert httpx.get(bucket, trust_env=False).status_code == 403
