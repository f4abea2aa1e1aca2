"""`check` on the tables of other writers, which lie in the folder that $CONFORMANCE names."""

import json
import os
import subprocess
from pathlib import Path

import pytest

CASES = sorted(path.parent for path in Path(os.environ["CONFORMANCE"]).glob("*/case.json"))


@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
@pytest.mark.parametrize("depth", [[], ["--deep"]], ids=["shallow", "deep"])
def test_it_passes_and_warns_of_wrong_sizes(folder, depth):
    case = json.loads((folder / "case.json").read_text())
    command = [os.environ["NUNATAK"], "check", folder / case["metadata"], "--moved", *depth]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    if any("file_size_in_bytes" in quirk for quirk in case.get("quirks", [])):
        assert "bytes, but its manifest says" in done.stdout
