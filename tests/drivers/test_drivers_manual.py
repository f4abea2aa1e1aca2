from tests.python.test_manual import check_page
from tools.checkout import ROOT


def test_the_page(tmp_path):
    check_page(ROOT / "docs" / "drivers.md", tmp_path)
