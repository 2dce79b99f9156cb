"""`index.html`: every result in a folder on one page, which needs no server and runs no script."""

from collections import Counter
from html import escape
from pathlib import Path
from string import Template
from urllib.parse import quote

from rich.filesize import decimal

from neuroreel.cli.running.result_folder import JOB_FILE, ResultFolder
from neuroreel.client.records import Job
from neuroreel.files import write_text
from neuroreel.previews import linked_preview

CONTACT_SHEET_FILE = "index.html"
TEMPLATE = Path(__file__).with_suffix(".html")
GENERATOR_TAG = b'<meta name="generator" content="Neuroreel">'
# The fields of a result that each job's card shows.
SUMMARY_FIELDS = (
    *("verdict", "accuracy", "test_accuracy", "steps"),
    *("rule", "count", "stable", "cues", "exact", "parameter"),
)


def is_contact_sheet(path: Path) -> bool:
    with path.open("rb") as file:
        return GENERATOR_TAG in file.read(1024)


def write_contact_sheet(out: Path, current: list[str]) -> None:
    """Show the `current` folders in their order, then the folders that earlier runs left."""
    others = sorted({path.parent.name for path in out.glob(f"*/{JOB_FILE}")} - set(current))
    jobs, earlier = _saved(out, current), _saved(out, others)
    statuses = Counter(job.status for job in jobs.values())
    cards = [_card(name, job) for name, job in jobs.items()]
    if earlier:
        cards += ["<h2>From earlier runs</h2>", *(_card(*each) for each in earlier.items())]
    page = Template(TEMPLATE.read_text("utf-8")).substitute(
        title=escape(out.resolve().name),
        summary=escape(" · ".join(f"{count:,} {status}" for status, count in statuses.items())),
        cards="\n".join(cards),
    )
    write_text(out / CONTACT_SHEET_FILE, page)


def _saved(out: Path, folders: list[str]) -> dict[str, Job]:
    return {name: job for name in folders if (job := ResultFolder(out / name).job())}


def _card(folder: str, job: Job) -> str:
    def address(name: str) -> str:
        return f"{quote(folder, safe='')}/{quote(name, safe='')}"

    def link(name: str, content: str) -> str:
        return f'<a href="{address(name)}">{content}</a>'

    result = job.result or {}
    pictures = [
        link(each.name, linked_preview(each.name, each.media_type, address(each.name)))
        for each in job.previews
    ]
    why_no_picture = "No picture was asked for." if job.status == "succeeded" else job.failure
    main = pictures[0] if pictures else f"<p>{escape(why_no_picture)}</p>"
    facts = [
        f"<div><dt>{name.replace('_', ' ')}</dt><dd>{escape(_as_text(result[name]))}</dd></div>"
        for name in SUMMARY_FIELDS
        if result.get(name) is not None
    ]
    downloads = [
        link(each.name, f"{escape(each.name)} <span>{decimal(each.size)}</span>")
        for each in job.artifacts
    ]
    return f"""<article class="{escape(job.status)}">
<figure>{main}</figure>
<header><h2>{escape(job.name or folder)}</h2><code>{escape(job.kind)}</code></header>
<dl>{"".join(facts)}</dl>
{_notes(result.get("notes", []))}
<div class="more">{"".join(pictures[1:])}</div>
<nav>{"".join(downloads)}{link(JOB_FILE, JOB_FILE)}</nav>
</article>"""


def _notes(notes: list[str]) -> str:
    items = "".join(f"<li>{escape(note)}</li>" for note in notes)
    return items and f"<details><summary>Notes ({len(notes)})</summary><ul>{items}</ul></details>"


def _as_text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.2%}"
    return f"{value:,}" if isinstance(value, int) else str(value).replace("_", " ")
