"""A page's `python` blocks run in order, in a folder that holds only examples/."""

import re
import subprocess
import sys

import pytest

from tools.checkout import ROOT

BLOCK = re.compile(r"^```python\n(.*?)^```$", re.M | re.S)
PAGES = [
    page
    for page in sorted([ROOT / "README.md", *ROOT.glob("docs/*.md")])
    if BLOCK.search(page.read_text()) and page.name != "drivers.md"  # tests/drivers runs it.
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path):
    check_page(page, tmp_path)


def check_page(page, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    script = "\n".join(BLOCK.findall(page.read_text()))
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    for shown in re.findall(r"^\s*print\(.*\)  # (.*)", script, re.M):
        assert shown in done.stdout.splitlines()
