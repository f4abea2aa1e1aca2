"""For a server that listens on every address: a network of its own, with loopback alone.

Run as a program, this is the inside: `isolated.py SOCKET PORT COMMAND...`.
"""

import fcntl
import shutil
import socket
import socketserver
import struct
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

_SET_INTERFACE_FLAGS = 0x8914
_UP_AND_RUNNING = 0x41


def _pour(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError), source.makefile("rb", 0) as reader, sink.makefile("wb", 0) as writer:
        shutil.copyfileobj(reader, writer)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def _relay_to(family: int, address: str | tuple[str, int]) -> type[socketserver.BaseRequestHandler]:
    class Relay(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with suppress(OSError), socket.socket(family) as other:
                other.connect(address)
                threading.Thread(target=_pour, args=(self.request, other), daemon=True).start()
                _pour(other, self.request)

    return Relay


@contextmanager
def isolating(command: Sequence[str], port: int, folder: str) -> Iterator[tuple[list[str], int]]:
    """Yields the command to run in its place, and the port on our loopback that leads to `port`."""
    path = f"{folder}/relay"
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _relay_to(socket.AF_UNIX, path)) as door:
        door.daemon_threads = True
        threading.Thread(target=door.serve_forever, args=(0.05,), daemon=True).start()
        unshare = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]
        unshare += ["--wd", folder]
        try:
            yield (
                [*unshare, sys.executable, "-P", __file__, path, str(port), *command],
                door.server_address[1],
            )
        finally:
            door.shutdown()


if __name__ == "__main__":
    with socket.socket() as any_socket:
        fcntl.ioctl(
            any_socket, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP_AND_RUNNING)
        )
    handler = _relay_to(socket.AF_INET, ("127.0.0.1", int(sys.argv[2])))
    inside = socketserver.ThreadingUnixStreamServer(sys.argv[1], handler)
    inside.daemon_threads = True
    threading.Thread(target=inside.serve_forever, daemon=True).start()
    sys.exit(subprocess.call(sys.argv[3:]))
