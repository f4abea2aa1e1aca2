"""The command line of `./dev`."""

import argparse
import os
import signal
import sys

from tools import suites
from tools.archive import build_archive
from tools.build import build, build_command
from tools.checkout import ROOT
from tools.conda import toolchain_variables
from tools.fuzz import fuzz
from tools.lint import CHECKS, format_all, lint
from tools.process import DevError, become
from tools.wheel import build_wheel

# These hand every argument, --help included, to another program.
_FORWARDING = {
    "run": "build the command and run it with the given arguments",
    "exec": "run any program with the toolchain on the path",
    "bench": "time Nunatak beside its peers; takes workload names",
}
_SUITES = {
    "cli": "test the command; takes pytest's arguments",
    "interop": "test against other engines; takes pytest's arguments",
    "services": "test against catalogs and object stores on loopback; takes pytest's arguments",
    "python": "test the Python package and the installers; takes pytest's arguments",
    "drivers": "test ADBC, DB-API, SQLAlchemy, dbt and dlt; takes pytest's arguments",
    "conformance": "read the conformance tables in ../shared",
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="./dev",
        description="Builds, runs, tests and lints Nunatak.",
        epilog="Dependencies are installed on first use, in $NUNATAK_CACHE or ~/.cache/nunatak.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    preset = argparse.ArgumentParser(add_help=False)
    preset.add_argument("--preset", default="release", choices=["release", "debug", "asan", "tsan"])

    commands.add_parser("example", help="build the command and run examples/quickstart.sh")
    building = commands.add_parser("build", parents=[preset], help="build into build/PRESET/bin")
    building.add_argument("names", nargs="*", metavar="TARGET")
    commands.add_parser("test", parents=[preset], help="build and test; takes ctest's arguments")
    commands.add_parser("package", help="build the wheel and the archive into dist/")
    commands.add_parser("format", help="format the C++ and the Python")
    linting = commands.add_parser("lint", help="check format, lints, types and the layer order")
    linting.add_argument("names", nargs="*", metavar="CHECK", help=", ".join(CHECKS))
    fuzzing = commands.add_parser("fuzz", help="fuzz the parsers")
    fuzzing.add_argument("--seconds", type=int, default=600, help="for each target (default 600)")
    fuzzing.add_argument("names", nargs="*", metavar="TARGET")
    for name, summary in _SUITES.items():
        commands.add_parser(
            name, help=summary, parents=[preset], add_help=False, allow_abbrev=False
        )
    for name, summary in _FORWARDING.items():
        commands.add_parser(name, help=summary, add_help=False)
    return parser


def _dispatch(arguments: list[str]) -> None:
    parser = _parser()
    if arguments and arguments[0] in _FORWARDING:
        options, rest = parser.parse_args(arguments[:1]), arguments[1:]
    else:
        options, rest = parser.parse_known_args(arguments)
    match options.command, rest:
        case "run", _:
            become([build_command(), *rest], os.environ)
        case "exec", []:
            parser.error("exec needs a program to run")
        case "exec", _:
            become(rest, toolchain_variables())
        case "cli", _:
            suites.cli(options.preset, rest)
        case "interop", _:
            suites.interop(options.preset, rest)
        case "services", _:
            suites.services(options.preset, rest)
        case "python", _:
            suites.python(options.preset, rest)
        case "drivers", _:
            suites.drivers(options.preset, rest)
        case "conformance", _:
            suites.conformance(options.preset, rest)
        case "bench", _:
            suites.bench(rest)
        case "test", _:
            suites.test(options.preset, rest)
        case "example", []:
            suites.example()
        case "build", []:
            build(options.preset, options.names)
        case "package", []:
            print(build_wheel(ROOT / "dist", for_later_pythons=True))
            print(build_archive(ROOT / "dist"))
        case "format", []:
            format_all()
        case "lint", []:
            lint(options.names)
        case "fuzz", []:
            fuzz(options.names, options.seconds)
        case _:
            parser.error(f"unrecognized arguments: {' '.join(rest)}")


def main(arguments: list[str]) -> int:
    # A shell's background job ignores SIGINT, and so would the programs that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        _dispatch(arguments)
    except (DevError, OSError) as error:
        print(f"dev: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
