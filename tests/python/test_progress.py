"""A long call shows that it is at work, in a terminal and in a notebook."""

import io
import sys
import threading
import types

import pyarrow as pa
import pytest

from nunatak import _progress


class Terminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self.has_shown_rows = threading.Event()

    def isatty(self):
        return True

    def write(self, text):
        if "1,500 rows" in text:
            self.has_shown_rows.set()
        return super().write(text)


@pytest.fixture(autouse=True)
def _no_waiting(monkeypatch):
    monkeypatch.setattr(_progress, "_DELAY_SECONDS", 0.01)
    monkeypatch.setattr(_progress, "_PAUSE_SECONDS", 0.01)


def _append_until(table, event):
    def batches():
        yield pa.record_batch({"id": range(1500)})
        assert event.wait(60)

    table.append(pa.RecordBatchReader.from_batches(pa.schema({"id": pa.int64()}), batches()))


def test_a_terminal_shows_the_rows_so_far_and_is_left_clean(numbers, monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    _append_until(numbers, terminal.has_shown_rows)
    assert "\rappend  1,500 rows" in terminal.getvalue()
    assert terminal.getvalue().endswith("\r\x1b[K")


def test_a_notebook_has_one_line_that_is_updated(numbers, monkeypatch):
    lines, shown = [], Terminal()

    def update(content, raw, **more):
        lines.append((content["text/plain"], more))
        shown.write(content["text/plain"])
        return types.SimpleNamespace(update=update)

    shell = types.SimpleNamespace(kernel=object())
    monkeypatch.setitem(sys.modules, "ipykernel", object())
    monkeypatch.setitem(sys.modules, "IPython", types.SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setitem(sys.modules, "IPython.display", types.SimpleNamespace(display=update))
    _append_until(numbers, shown.has_shown_rows)
    assert [more for _, more in lines if more] == [{"display_id": True}]
    assert lines[-1][0] == ""


def test_a_load_knows_its_share(lake, tmp_path, monkeypatch):
    shares = []
    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr(_progress.Meter, "set", lambda _, done, total: shares.append(done / total))
    (tmp_path / "a.csv").write_text("id\n1\n")
    lake.load("db.t", tmp_path / "a.csv")
    assert shares[-1] == 1


def test_a_pipe_gets_nothing(numbers, capfd):
    threading.Timer(0.1, (later := threading.Event()).set).start()
    _append_until(numbers, later)
    assert capfd.readouterr() == ("", "")
