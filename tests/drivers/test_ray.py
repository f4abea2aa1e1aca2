import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.peers.isolated import isolating


def test_ray_loads_scans_writes_and_compacts_while_workers_die(tmp_path):
    script = [sys.executable, str(Path(__file__).with_name("ray_cluster.py")), str(tmp_path)]
    # Ray listens on every address, and the paths of its sockets must be short.
    with tempfile.TemporaryDirectory() as short, isolating(script, 0, short) as (command, _):
        variables = {
            **os.environ,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_TMPDIR": short,
            "HOME": short,
        }
        subprocess.run(command, env=variables, check=True, timeout=600)
    assert sorted(path.name for path in tmp_path.glob("*.died")) == ["copy.died", "load.died"]
