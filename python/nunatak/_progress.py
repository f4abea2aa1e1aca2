"""A line that shows a long call at work, in a terminal or a notebook."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from nunatak._native import Stream

_DELAY_SECONDS = 1.0
_PAUSE_SECONDS = 0.25
_BAR_WIDTH = 24

# One call at a time has the line.
_in_use = threading.Lock()


class _Terminal:
    def show(self, text: str) -> None:
        sys.stderr.write(f"\r{text}\x1b[K")
        sys.stderr.flush()


class _Notebook:
    def __init__(self) -> None:
        self._handle: Any = None

    def show(self, text: str) -> None:
        content = {"text/plain": text}
        if self._handle:
            self._handle.update(content, raw=True)
        else:
            self._handle = sys.modules["IPython.display"].display(
                content, raw=True, display_id=True
            )


def _screen() -> _Terminal | _Notebook | None:
    if os.environ.get("NUNATAK_PROGRESS") == "0":
        return None
    if "ipykernel" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel"):
        return _Notebook()
    return _Terminal() if getattr(sys.stderr, "isatty", bool)() else None


class Meter:
    """What is known of a call's progress: the rows that have passed, or a share of the whole."""

    def __init__(self, label: str, stream: Stream | None) -> None:
        self.stream = stream
        self.is_shown = False
        self._label = label
        self._share: float | None = None
        self._start = time.monotonic()

    def set(self, done: int, total: int) -> None:
        self._share = min(done / total, 1) if total else None

    def __str__(self) -> str:
        parts = [self._label]
        if self._share is not None:
            parts.append(f"[{'#' * int(self._share * _BAR_WIDTH):<{_BAR_WIDTH}}] {self._share:.0%}")
        elif self.stream:
            parts.append(f"{self.stream.rows_read:,} rows")
        return "  ".join([*parts, f"{time.monotonic() - self._start:.0f} s"])


def _keep_showing(meter: Meter, screen: _Terminal | _Notebook, done: threading.Event) -> None:
    if done.wait(_DELAY_SECONDS):
        return
    screen.show(str(meter))
    while not done.wait(_PAUSE_SECONDS):
        screen.show(str(meter))
    screen.show("")


@contextmanager
def progress(label: str, stream: Stream | None = None) -> Iterator[Meter]:
    meter, screen = Meter(label, stream), _screen()
    if screen is None or not _in_use.acquire(blocking=False):
        yield meter
        return
    meter.is_shown = True
    done = threading.Event()
    painter = threading.Thread(target=_keep_showing, args=(meter, screen, done), daemon=True)
    try:
        painter.start()
        yield meter
    finally:
        done.set()
        _in_use.release()
        painter.join()
