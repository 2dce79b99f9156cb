"""Compiling the engine, and the cache folder that workers and in-process runs share.

Importing this module loads neither Numba nor NumPy.
"""

import hashlib
import logging
import os
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryFile

from platformdirs import user_cache_path

log = logging.getLogger(__name__)

# A file of this name marks a cache folder that holds every kernel.
FINISHED = "finished"


class CacheFolderError(Exception):
    """Compiled code cannot be saved. The message says what to do."""


def must_compile() -> bool:
    """Tell, without importing Numba, whether the next warm-up will be a slow one."""
    return not (_cache_folder() / FINISHED).exists()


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
    """Tell Numba where to save compiled code. Call this before importing `kinds`."""
    folder = make_cache_folder()
    from numba import config

    # By default Numba writes beside the source, which may be read-only.
    config.CACHE_DIR = str(folder)  # type: ignore[attr-defined]


def warm_up() -> None:
    """Compile or load every kernel now, so that no job has to wait for one."""
    use_cache_folder()
    if compiling := must_compile():
        log.warning("Compiling the engine. This happens once; later starts take seconds.")
    # Each kernel reads the cache setting when it is imported, so this import must come second.
    from neuroreel_engine import kinds

    kinds.warm_up()
    if compiling:
        (_cache_folder() / FINISHED).touch()


@cache
def _cache_folder() -> Path:
    """Give each version of the kernels a folder of its own.

    Numba notices changes only in a kernel's own file, not in the functions that the kernel calls.
    """
    engine = Path(__file__).parent
    sources = [path.read_bytes() for path in sorted(engine.rglob("*.py"))]
    kernels = [source for source in sources if b"numba" in source]
    identity = repr([sys.version, version("numba"), engine, kernels]).encode()
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("neuroreel") / "numba")
    return root / hashlib.sha256(identity).hexdigest()[:16]
