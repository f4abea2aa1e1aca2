"""Where the checkout and its files are."""

from pathlib import Path

from tools.process import output

ROOT = Path(__file__).resolve().parent.parent


def project_files(*patterns: str) -> list[Path]:
    """The files, tracked or new, that match the git pathspecs."""
    names = output(
        ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *patterns], cwd=ROOT
    )
    return sorted({ROOT / name for name in names.split("\0") if (ROOT / name).is_file()})


def cpp_files() -> list[Path]:
    return project_files("*.h", "*.cc")
