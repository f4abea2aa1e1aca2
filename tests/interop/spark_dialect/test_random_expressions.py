"""Whatever Nunatak answers, Spark answers the same."""

import os
import random

import pytest

from spark_dialect.both_engines import Tally, as_text, same_row
from spark_dialect.random_expressions import Expressions

BATCH = 50


def is_moot(expression, expressions, both):
    """Whether Spark failed in a needless operand: one that alone fails here too, or is null."""
    table = expressions.table
    if isinstance(both.theirs(f"DESCRIBE SELECT {expression} FROM {table}"), str):
        return False
    texts = [f"SELECT {one} FROM {table}" for one in expressions.parts if one in expression]
    return any(
        isinstance(both.theirs(text), str)
        and (isinstance(ours := both.ours(text), str) or ours == [(None,)])
        for text in texts
    )


def compare_answered(both, expressions, answers, tally):
    """Spark takes them in one query, and in halves if it fails."""
    table = expressions.table
    theirs = both.theirs(f"SELECT {as_text(answers)} FROM {table}")
    if isinstance(theirs, str) and len(answers) > 1:
        items = list(answers.items())
        for half in (items[: len(items) // 2], items[len(items) // 2 :]):
            compare_answered(both, expressions, dict(half), tally)
        return
    for i, (expression, ours) in enumerate(answers.items()):
        row = theirs if isinstance(theirs, str) else theirs[0][2 * i : 2 * i + 2]
        if not isinstance(theirs, str) and same_row(ours, row):
            tally.same += 1
        # Spark 4.1's optimizer breaks on an array's null subscript.
        elif isinstance(row, str) and (
            "[INTERNAL_ERROR]" in row or is_moot(expression, expressions, both)
        ):
            tally.moot += 1
        else:
            tally.different.append(f"{expression}\n    ours {ours}, Spark's {row}\n    {table}")


@pytest.mark.parametrize("count", [600, pytest.param(100_000, marks=pytest.mark.full_size)])
def test_no_answer_differs(both, count):
    draw = random.Random(os.environ.get("NUNATAK_SEED", count))
    tally = Tally()
    while tally.same + len(tally.different) < count and len(tally.different) < 40:
        both.run(f"SET TIME ZONE '{draw.choice(['UTC', 'UTC', 'America/New_York'])}'")
        expressions = Expressions(draw)
        answers = {}
        for expression in (expressions.make() for _ in range(BATCH)):
            ours = both.ours(f"SELECT {as_text([expression])} FROM {expressions.table}")
            if not isinstance(ours, str):
                answers[expression] = ours[0]
            elif count < 10_000 or draw.random() < 0.05:
                both.compare(f"SELECT {expression} FROM {expressions.table}", tally)
        compare_answered(both, expressions, answers, tally)
    print(
        *tally.refused,
        f"{tally.same} the same, {tally.moot} moot, {len(tally.refused)} refused",
        sep="\n",
    )
    tally.assert_none_different()
    assert len(tally.refused) * 20 < count
