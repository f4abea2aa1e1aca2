"""ClickHouse as a library, in a process of its own: it starts threads and handles signals."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from tools.checkout import ROOT
from tools.process import DevError


def clickhouse(folder: Path, *statements: str) -> list[Any]:
    """Runs the statements on the database in `folder`, and gives the rows of the last."""
    command = [sys.executable, "-m", __name__, str(folder), *statements]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise DevError(done.stderr[-4000:])
    return [json.loads(line) for line in done.stdout.splitlines()]


if __name__ == "__main__":
    import chdb

    connection = chdb.connect(sys.argv[1])  # type: ignore[no-untyped-call]
    answers = [connection.query(statement, "JSONEachRow") for statement in sys.argv[2:]]
    print(answers[-1], end="")
    connection.close()
