"""The examples that Spark gives for its own functions, as it prints them now."""

import re

import pytest

from spark_dialect.both_engines import Tally

# Their answers change from run to run, name the engine, or may be any of several.
UNREPEATABLE = re.compile(
    r"\b(rand|randn|random|uuid|shuffle|now|curdate|localtimestamp|current_\w+|unix_timestamp\(\)"
    r"|mode\(col, false)",
    re.IGNORECASE,
)


def examples_of(session, name):
    lines = session.sql(f"DESCRIBE FUNCTION EXTENDED `{name}`").collect()
    found = re.findall(
        r"^ *> ((?:SELECT|SET|RESET)\b.*?);$",
        "\n".join(row[0] for row in lines),
        re.MULTILINE | re.DOTALL,
    )
    return found[
        : next(
            (
                i
                for i, one in enumerate(found)
                if not one.startswith("SELECT") and "escapedStringLiterals=false" not in one
            ),
            None,
        )
    ]


@pytest.mark.parametrize("step", [7, pytest.param(1, marks=pytest.mark.full_size)])
def test_no_example_differs(both, step):
    names = [
        row[0] for row in both.session.sql("SHOW SYSTEM FUNCTIONS").collect() if "." not in row[0]
    ]
    ours = {row[0] for row in both.ours("SHOW FUNCTIONS")}
    assert len(ours & set(names)) >= 300
    tally = Tally()
    supported = set()
    for name in names[::step]:
        for example in examples_of(both.session, name):
            if (
                example.startswith("SELECT")
                and not UNREPEATABLE.search(example)
                and both.compare(example, tally)
            ):
                supported.add(name)
    print(*(one for one in tally.refused if "has no function" not in one), sep="\n")
    print(f"{tally.same} the same, of {len(supported)} functions; {len(tally.refused)} refused")
    tally.assert_none_different()
    assert len(supported) >= 300 // step - 5
