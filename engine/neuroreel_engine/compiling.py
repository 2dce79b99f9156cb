"""Compiling the engine, and the cache folder that workers and in-process runs share.

Importing this module loads neither Numba nor NumPy.
"""

import hashlib
import logging
import os
import re
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryFile

from platformdirs import user_cache_path

log = logging.getLogger(__name__)

# A file of this name marks a cache folder that holds every kernel.
FINISHED = "finished"

ENGINE = Path(__file__).parent
IMPORTS_NUMBA = re.compile(rb"\n(from|import) numba")
# The module, and the names: on one line, or between brackets.
ENGINE_IMPORT = re.compile(r"\nfrom neuroreel_engine([\w.]*) import (\([^)]*|.*)")


class CacheFolderError(Exception):
    """Compiled code cannot be saved. The message says what to do."""


def make_cache_folder() -> Path:
    folder = _cache_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise CacheFolderError(
            f"Compiled code cannot be kept in {folder} ({error.strerror}). Set NUMBA_CACHE_DIR to "
            "a folder that can be written."
        ) from error
    return folder


def use_cache_folder() -> None:
    """Tell Numba where to save compiled code. Each kernel reads this when it is imported."""
    folder = make_cache_folder()
    from numba import config

    # By default Numba writes beside the source, which may be read-only.
    config.CACHE_DIR = str(folder)  # type: ignore[attr-defined]


def warm_up() -> None:
    """Compile or load every kernel now, so that no job has to wait for one."""
    use_cache_folder()
    if compiling := not (_cache_folder() / FINISHED).exists():
        log.warning("Compiling the engine. This happens once; later starts take seconds.")
    from neuroreel_engine import kinds

    kinds.warm_up()
    if compiling:
        (_cache_folder() / FINISHED).touch()


@cache
def _cache_folder() -> Path:
    """Give each version of the kernels a folder of its own."""
    identity = repr([sys.version, version("numba"), ENGINE, kernel_sources(ENGINE)]).encode()
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("neuroreel") / "numba")
    return root / hashlib.sha256(identity).hexdigest()[:16]


def kernel_sources(engine: Path) -> list[bytes]:
    """Return the files that import Numba, and all that they import from the engine in turn.

    Numba notices a change in a kernel's own file, but not in the functions and constants that the
    kernel takes from others.
    """
    sources = {path: path.read_bytes() for path in engine.rglob("*.py")}
    left = {path for path, source in sources.items() if IMPORTS_NUMBA.search(source)}
    found = set()
    while left:
        path = left.pop()
        found.add(path)
        for module, names in ENGINE_IMPORT.findall(sources[path].decode()):
            place = engine.joinpath(*module.split("."))
            submodules = (place / f"{name}.py" for name in re.findall(r"\w+", names))
            files = {place.with_suffix(".py"), place / "__init__.py", *submodules}
            left |= (files & sources.keys()) - found
    return [sources[path] for path in sorted(found)]
