"""Asks Spark and Nunatak the same, and compares values as text, beside their types."""

import math
import re
from dataclasses import dataclass, field

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException

from engines.library import RefusedError

_NUMBER = re.compile(r"(-?\d+\.\d+(?:E-?\d+)?)")


def as_text(expressions):
    return ", ".join(f"CAST(({one}) AS STRING), typeof(({one}))" for one in expressions)


def _same_cell(ours, theirs, kind):
    """Libraries of mathematics differ in the last place, and Java 17 writes a digit too many."""
    if ours == theirs or None in (ours, theirs) or not re.search("double|float", kind):
        return ours == theirs
    tolerance = 1e-6 if "float" in kind else 1e-12
    ours, theirs = _NUMBER.split(ours), _NUMBER.split(theirs)
    return ours[::2] == theirs[::2] and all(
        math.isclose(float(a), float(b), rel_tol=tolerance, abs_tol=1e-15)
        and (a != "-0.0") == (b != "-0.0")
        for a, b in zip(ours[1::2], theirs[1::2], strict=True)
    )


def same_row(ours, theirs):
    return ours[1::2] == theirs[1::2] and all(map(_same_cell, ours[::2], theirs[::2], theirs[1::2]))


@dataclass
class Tally:
    same: int = 0
    moot: int = 0
    refused: list = field(default_factory=list)  # Though Spark has an answer.
    different: list = field(default_factory=list)

    def assert_none_different(self):
        assert not self.different, "\n".join(
            [f"{len(self.different)} differ", *self.different[:40]]
        )


class BothEngines:
    def __init__(self, session, library):
        self.session = session
        self._library = library

    def run(self, statement):
        self.session.sql(statement)
        self._library.sql(statement)

    def ours(self, query):
        """Its rows, or else the error's message."""
        try:
            rows = self._library.sql(query)
        except RefusedError as error:
            return str(error)
        columns = [] if rows is None else rows.columns
        return list(zip(*(column.to_pylist() for column in columns), strict=True))

    def theirs(self, query):
        try:
            return [tuple(row) for row in self.session.sql(query).collect()]
        except (PySparkException, Py4JJavaError) as error:
            return str(error).strip()[:150]

    def our_names(self, query):
        return self._library.sql(f"SELECT * FROM ({query}\n) LIMIT 0").column_names

    def compare(self, query, tally, is_ordered=False):
        """Gives whether both have an answer."""
        try:
            count = len(self.session.sql(query).columns)
        except (PySparkException, Py4JJavaError):
            ours, theirs = self.ours(query), "an error"
        else:
            names = [f"c{i}" for i in range(count)]
            texts = f"SELECT {as_text(names)} FROM ({query}\n) AS q({', '.join(names)})"
            ours, theirs = self.ours(texts), self.theirs(texts)
        if isinstance(ours, str):
            if not isinstance(theirs, str):
                tally.refused.append(f"{query}\n    {ours}")
            return False
        if not is_ordered and not isinstance(theirs, str):
            ours, theirs = sorted(ours, key=repr), sorted(theirs, key=repr)
        if (
            isinstance(theirs, str)
            or len(ours) != len(theirs)
            or not all(map(same_row, ours, theirs))
        ):
            tally.different.append(
                f"{query}\n    ours   {str(ours)[:400]}\n    Spark's {str(theirs)[:400]}"
            )
            return False
        tally.same += 1
        return True
