"""Runs the command that $NUNATAK names, as a user would."""

import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import termios
import time
import uuid
from pathlib import Path

import pyarrow as pa

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ["NUNATAK"])
TRIPS_CSV = ROOT / "examples" / "trips.csv"
FIXES_JSONL = ROOT / "examples" / "fixes.jsonl"
PATIENCE_SECONDS = 120
_MOMENT = re.compile(r'(?:(?<=-ms":)|(?<=-ms":")|(?<=-ms": ))\d{13}\b')

# No test may reach a catalog that the user has configured.
for _name in [
    name for name in os.environ if name.upper().startswith(("NUNATAK_CAT", "NUNATAK_DEF"))
]:
    del os.environ[_name]
os.environ["NUNATAK_CONFIG"] = os.devnull


class Nunatak:
    """Works in one folder, and so on the default warehouse below it."""

    def __init__(self, folder):
        self.folder = folder
        self.warehouse = folder / "warehouse"

    def file(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def start(self, *arguments, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([PROGRAM, *map(str, arguments)], cwd=self.folder, **pipes | options)

    def attempt(self, *arguments, stdin=b"", **options):
        with self.start(*arguments, **options) as process:
            out, error = process.communicate(stdin, timeout=PATIENCE_SECONDS)
        return subprocess.CompletedProcess(arguments, process.returncode, out, error.decode())

    def run(self, *arguments, **options):
        done = self.attempt(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done

    def error(self, *arguments, code=1, **options):
        done = self.attempt(*arguments, **options)
        assert done.returncode == code, done.stderr
        return done.stderr

    def text(self, *arguments):
        return self.run(*arguments).stdout.decode()

    def json(self, *arguments):
        lines = self.run(*arguments, "--format", "json").stdout.splitlines()
        return [json.loads(line) for line in lines]

    def arrow(self, *arguments):
        return pa.ipc.open_stream(self.run(*arguments, "--format", "arrow").stdout).read_all()

    def ids(self, target, *flags):
        return sorted(self.arrow("scan", target, "--columns", "id", *flags)["id"].to_pylist())

    def stored_files(self):
        return {path for path in self.warehouse.glob("*/**/*") if path.is_file()}

    def age(self, days):
        """As if this long had passed since all that lies in the folder was written."""
        seconds = days * 24 * 60 * 60
        for path in self.folder.rglob("*"):
            if path.is_symlink() or not path.is_file():
                continue
            written = path.stat().st_mtime - seconds
            if path.name.endswith(".metadata.json") and ".gz." not in path.name:
                text = path.read_text()
                path.write_text(_MOMENT.sub(lambda ms: str(int(ms[0]) - seconds * 1000), text))
            os.utime(path, (written, written))

    def on_terminal(self, *arguments, columns=80):
        """The exit code, and all that a terminal of this width is sent."""
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        variables = os.environ | {"TERM": "xterm"}
        with self.start(*arguments, stdout=theirs, stderr=theirs, env=variables) as process:
            os.close(theirs)
            shown = b"".join(iter(lambda: _read_terminal(ours), b""))
        os.close(ours)
        return process.returncode, shown.decode().replace("\r\n", "\n")


def _read_terminal(descriptor):
    try:
        return os.read(descriptor, 65536)
    except OSError:  # How Linux says that the other end has closed.
        return b""


def leave_orphan(table_folder):
    """A data file, as a writer that crashed would leave it."""
    path = table_folder / "data" / f"{uuid.uuid4()}-00000.parquet"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b"PAR1")
    return path


def numbered_csv(ids):
    return "id,part,text\n" + "".join(f"{i},{i % 8},row {i}\n" for i in ids)


def wait_until(condition, process):
    """Whether the condition came true before the process ended."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if process.poll() is not None:
            return False
        assert time.monotonic() < deadline
        time.sleep(0.0002)
    return True
