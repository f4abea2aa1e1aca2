"""A Java program that answers each line of its input with a line."""

import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from select import select
from tempfile import TemporaryFile

from tools.peers.java import QUICK_START, compiled, java_home
from tools.process import DevError

_PATIENCE_SECONDS = 300
Ask = Callable[[str], str]


def compiled_peer(name: str, libraries: str) -> str:
    """The classpath of a program in this folder that serves a dialog."""
    here = Path(__file__).parent
    return compiled(here / f"{name}.java", compiled(here / "Dialog.java", libraries))


@contextmanager
def java_dialog(arguments: Sequence[str], folder: Path) -> Iterator[Ask]:
    """Each answer begins with "ok" or "error", as does a first line that says it is ready."""
    command = [str(java_home() / "bin" / "java"), *QUICK_START, f"-Djava.io.tmpdir={folder}"]
    pipe = subprocess.PIPE
    with (
        TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(
            [*command, *arguments], cwd=folder, stdin=pipe, stdout=pipe, stderr=log, encoding="utf8"
        ) as process,
    ):

        def answer() -> str:
            assert process.stdout
            if not select([process.stdout], [], [], _PATIENCE_SECONDS)[0]:
                process.kill()
            word, _, rest = process.stdout.readline().rstrip("\n").partition(" ")
            if word == "ok":
                return rest
            log.seek(0)
            raise DevError(rest if word == "error" else f"Java ended:\n{log.read()[-6000:]}")

        def ask(request: str) -> str:
            print(request.replace("\n", " "), file=process.stdin, flush=True)
            return answer()

        try:
            answer()
            yield ask
        finally:
            process.kill()
