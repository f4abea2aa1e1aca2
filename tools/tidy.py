"""Runs clang-tidy, remembering by content which files have passed."""

import json
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.build import build, build_folder
from tools.cache import CACHE, digest, lock
from tools.checkout import ROOT, project_files
from tools.conda import toolchain
from tools.includes import includes_of
from tools.process import CORES, Command, DevError, output

_BUILD = build_folder("release")
_PASSED = CACHE / "clang-tidy"
_INCLUDE_FOLDERS = (ROOT / "include", ROOT / "src", ROOT / "tests")


def _compile_commands() -> dict[Path, list[str]]:
    entries = json.loads((_BUILD / "compile_commands.json").read_text())
    return {Path(entry["file"]): shlex.split(entry["command"]) for entry in entries}


def _project_inputs(source: Path, command: list[str]) -> list[Path]:
    """The source and every project header it reaches, precompiled ones included."""
    folders = list(_INCLUDE_FOLDERS)
    folders += [Path(flag[2:]) for flag in command if flag.startswith(f"-I{ROOT}")]
    pending = [source, *(Path(flag) for flag in command if flag.endswith("cmake_pch.hxx"))]
    found = set(pending)
    while pending:
        file = pending.pop()
        for include in includes_of(file):
            for folder in (file.parent, *folders):
                header = folder / include.name
                if header not in found and header.is_file():
                    found.add(header)
                    pending.append(header)
    return sorted(found)


def _receipt(source: Path, command: list[str], settings: str) -> Path:
    """The file that exists once this exact input has passed, in any checkout."""
    parts = [settings, str(source), *command]
    if source.is_relative_to(ROOT / "tests"):
        parts.append((ROOT / "tests" / ".clang-tidy").read_text())
    parts += [file.read_text() for file in _project_inputs(source, command)]
    return _PASSED / digest(*(part.replace(str(ROOT), "") for part in parts))


def _passes(source: Path, receipt: Path) -> bool:
    command: Command = [toolchain() / "bin" / "clang-tidy", "--quiet", f"-p={_BUILD}", source]
    # Borrowed flags may lack these.
    command = [*command, *(f"--extra-arg=-I{folder}" for folder in _INCLUDE_FOLDERS)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 0:
        receipt.touch()
    else:
        print(done.stdout or done.stderr, end="", flush=True)
    return done.returncode == 0


def check_tidy() -> None:
    build("release", ["build.ninja"], quiet=True)
    commands = _compile_commands()
    version = output([toolchain() / "bin" / "clang-tidy", "--version"]).partition("Host CPU")[0]
    settings = version + (ROOT / ".clang-tidy").read_text()
    # For a source outside this preset, such as a fuzzer, clang-tidy borrows a neighbour's flags.
    receipts = {
        source: _receipt(source, commands.get(source, []), settings)
        for source in project_files("*.cc")
    }
    unchecked = {source: receipt for source, receipt in receipts.items() if not receipt.exists()}
    print(f"clang-tidy: {len(unchecked)} of {len(receipts)} files to check", flush=True)
    if not unchecked:
        return
    precompiled = {flag for flags in commands.values() for flag in flags if flag.endswith(".pch")}
    if precompiled:
        targets = {str((_BUILD / path).relative_to(_BUILD)) for path in precompiled}
        build("release", sorted(targets), quiet=True)
    _PASSED.mkdir(parents=True, exist_ok=True)
    with lock("clang-tidy"), ThreadPoolExecutor(CORES) as pool:
        failures = list(pool.map(_passes, unchecked, unchecked.values())).count(False)
    if failures:
        raise DevError(f"clang-tidy found faults in {failures} files")
