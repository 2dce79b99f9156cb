"""The command line. Each command imports what it needs, so that `--help` answers at once."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Exit, Option, Typer

from neuroreel.errors import NeuroreelError

if TYPE_CHECKING:
    from neuroreel.client.client import Client

app = Typer(
    help="Animations of how neural networks work: layers that bend space, memories that recall.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
jobs = Typer(no_args_is_help=True, rich_markup_mode=None)


def option(name: str, metavar: str | None, help: str, **checks: Any) -> object:
    variable = f"NEUROREEL_{name.upper().replace('-', '_')}"
    return Option(f"--{name}", envvar=variable, metavar=metavar, help=help, **checks)


Host = Annotated[
    str | None, option("host", "ADDRESS", "Address to listen on; 127.0.0.1 by default.")
]
Port = Annotated[int | None, option("port", "N", "8000 by default; 0 takes any free port.")]
DataDir = Annotated[
    Path | None,
    option("data-dir", "DIR", "Where jobs are kept; your user's data folder by default."),
]
Workers = Annotated[int | None, option("workers", "N", "Worker processes; one a core by default.")]
Url = Annotated[str | None, option("url", "URL", "The service; http://127.0.0.1:8000 by default.")]
Key = Annotated[str | None, option("key", "KEY", "Your API key, if the service asks for one.")]
Out = Annotated[Path, option("out", "DIR", "The folder for the results.")]
JobId = Annotated[str, Argument(metavar="ID")]


@app.command()
def run(
    specs: Annotated[list[Path], Argument(metavar="SPEC", help="JSON or JSON Lines files.")],
    out: Out,
    url: Annotated[
        str | None,
        option("url", "URL", "A running service. Without it, the jobs run here."),
    ] = None,
    key: Key = None,
    force: Annotated[
        bool, option("force", None, "Run again what is already in the folder.")
    ] = False,
) -> None:
    """Run spec files, and save their results with a contact sheet."""
    from neuroreel.cli.running.run import run_files

    with _printing_errors():
        succeeded = run_files(specs, out, url, key, force=force)
    raise Exit(0 if succeeded else 1)


@app.command()
def serve(
    host: Host = None, port: Port = None, data_dir: DataDir = None, workers: Workers = None
) -> None:
    """Start the API and the workers, and keep them running."""
    from neuroreel.cli.hosting.parts import listen, load_settings
    from neuroreel.cli.hosting.supervisor import supervise

    def announce(url: str) -> None:
        print(f"Neuroreel is ready at {url}", flush=True)

    with _printing_errors():
        settings = load_settings(host=host, port=port, data_dir=data_dir, workers=workers)
        with listen(settings) as listener:
            supervise(settings, listener, announce)


@app.command()
def api(host: Host = None, port: Port = None, data_dir: DataDir = None) -> None:
    """Start the API alone."""
    from neuroreel.cli.hosting.parts import listen, load_settings, run_api, url_of

    with _printing_errors():
        settings = load_settings(host=host, port=port, data_dir=data_dir)
        with listen(settings) as listener:
            print(f"The API listens at {url_of(listener)}", flush=True)
            run_api(settings, listener)


@app.command()
def worker(data_dir: DataDir = None, workers: Workers = None) -> None:
    """Start workers alone."""
    from neuroreel.cli.hosting.parts import load_settings, run_worker

    with _printing_errors():
        raise Exit(run_worker(load_settings(data_dir=data_dir, workers=workers)))


@app.command()
def migrate(data_dir: DataDir = None) -> None:
    """Create the database and the storage, or bring them up to date."""
    from neuroreel.cli.hosting.parts import load_settings, run_migrations

    with _printing_errors():
        run_migrations(load_settings(data_dir=data_dir))
    print("The database is up to date.")


app.add_typer(jobs, name="jobs", help="List, show, cancel and download the jobs of a service.")


@jobs.command("list")
def list_jobs(
    status: Annotated[
        Literal["queued", "running", "succeeded", "failed", "canceled"] | None,
        option("status", None, "Only jobs with this status."),
    ] = None,
    kind: Annotated[str | None, option("kind", "KIND", "Only jobs of this kind.")] = None,
    batch: Annotated[str | None, option("batch", "ID", "Only the jobs of this batch.")] = None,
    limit: Annotated[int, option("limit", "N", "The most to list.", min=1)] = 50,
    url: Url = None,
    key: Key = None,
) -> None:
    """List jobs, newest first."""
    from itertools import islice

    from neuroreel.cli.job_listing import print_jobs

    with _client(url, key) as client:
        print_jobs(list(islice(client.jobs(status=status, kind=kind, batch=batch), limit)))


@jobs.command()
def show(job_id: JobId, url: Url = None, key: Key = None) -> None:
    """Print a job as JSON."""
    with _client(url, key) as client:
        print(client.job(job_id).to_json())


@jobs.command()
def cancel(job_id: JobId, url: Url = None, key: Key = None) -> None:
    """Stop a job, and print its status. A finished job stays as it is."""
    with _client(url, key) as client:
        print(client.wait(client.cancel(job_id)).status)


@jobs.command()
def download(job_id: JobId, out: Out, url: Url = None, key: Key = None) -> None:
    """Wait for a job, then save its artifacts and job.json."""
    from neuroreel.files import write_text

    with _client(url, key) as client:
        job = client.wait(job_id)
        paths = client.download(job, out)
        write_text(out / "job.json", job.to_json())
    print(*paths, out / "job.json", sep="\n")


@contextmanager
def _client(url: str | None, key: str | None) -> Iterator["Client"]:
    from neuroreel.client.client import Client

    with _printing_errors(), Client(url, key) as client:
        yield client


@contextmanager
def _printing_errors() -> Iterator[None]:
    """Print an error that the user can fix as a message, with no traceback."""
    try:
        yield
    except BrokenPipeError:
        raise  # As in `neuroreel jobs list | head`, which Typer ends quietly.
    except (NeuroreelError, OSError) as error:
        print(error, file=sys.stderr)
        raise Exit(1) from None
