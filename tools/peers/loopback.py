"""Servers that listen on 127.0.0.1 for the length of a `with` block."""

import os
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryFile

from tools.process import Command, DevError, Variables

_STARTUP_SECONDS = 300


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def answers(port: int, path: str) -> bool:
    # While a server starts, it may also accept a connection and drop it.
    with suppress(ConnectionError), closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", path)
        return connection.getresponse().status == 200
    return False


@contextmanager
def running_server(
    command: Command, is_ready: Callable[[], bool], variables: Variables | None = None
) -> Iterator[None]:
    """Runs the command, with `variables` added to ours, and waits until it is ready."""
    with TemporaryFile() as log:
        environment = {**os.environ, **(variables or {})}
        process = subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        try:
            deadline = time.monotonic() + _STARTUP_SECONDS
            while not is_ready():
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    said = log.read().decode(errors="replace")[-4000:]
                    raise DevError(f"{Path(command[0]).name} did not start:\n{said}")
                time.sleep(0.05)
            yield
        finally:
            process.kill()
            process.wait()
