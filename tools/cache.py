"""The cache outside the checkout, shared by every clone on the machine."""

import fcntl
import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

_USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = Path(os.environ.get("NUNATAK_CACHE") or _USER_CACHE / "nunatak").resolve()


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


@contextmanager
def lock(name: str) -> Iterator[None]:
    """Excludes other processes. The kernel releases the lock if its holder dies."""
    path = CACHE / "locks" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print(f"dev: waiting for another process ({name})", file=sys.stderr)
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def cached_folder(name: str, recipe: str, fill: Callable[[Path], None]) -> Path:
    """The folder that `fill` creates, made once for each `recipe`.

    Environments record their own path, so they cannot be built aside and renamed. A marker,
    written last, tells a finished folder from an interrupted one.
    """
    folder = CACHE / f"{name}-{digest(recipe)[:12]}"
    marker = folder / ".complete"
    if not marker.exists():
        with lock(folder.name):
            if not marker.exists():
                print(f"dev: preparing {folder}", file=sys.stderr)
                shutil.rmtree(folder, ignore_errors=True)
                fill(folder)
                marker.touch()
    return folder
