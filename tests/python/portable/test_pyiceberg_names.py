import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).with_name("portable_script.py").read_text()


def test_a_script_gives_the_same_after_changing_its_imports(tmp_path):
    running = []
    for package in ("pyiceberg", "nunatak"):
        (folder := tmp_path / package).mkdir()
        script = SCRIPT.replace("from pyiceberg", f"from {package}")
        command = [sys.executable, "-c", script, folder]
        running.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
    theirs, ours = (process.communicate()[0].splitlines() for process in running)
    assert [process.returncode for process in running] == [0, 0]
    assert len(ours) > 60
    assert ours == theirs
