"""Running other programs."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

Command = Sequence[str | Path]
Variables = Mapping[str, str]

CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class DevError(Exception):
    """A failure that needs a message and no traceback."""


def check_status(command: Command, status: int) -> None:
    if status != 0:
        raise DevError(f"{Path(command[0]).name} exited with status {status}")


def run(command: Command, *, cwd: Path | None = None, env: Variables | None = None) -> None:
    check_status(command, subprocess.call(command, cwd=cwd, env=env))


def run_aside(command: Command, *, cwd: Path | None = None, env: Variables | None = None) -> None:
    """Runs a preparatory step, leaving standard input and output to the command that follows."""
    status = subprocess.call(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=sys.stderr)
    check_status(command, status)


def output(command: Command, *, cwd: Path | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, text=True, check=False)
    check_status(command, done.returncode)
    return done.stdout


def become(command: Command, env: Variables) -> NoReturn:
    """Replaces this process, so that signals and the exit status are the command's own."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that is inherited.
    os.execvpe(command[0], tuple(command), env)
