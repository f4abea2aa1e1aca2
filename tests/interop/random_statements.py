"""Random DDL and DML that mean the same to Spark and to Nunatak.

`{t}` is the table, and `{row_by_row}` the place for one more condition on a DELETE.
"""

import random

MODES = ("copy-on-write", "merge-on-read")
TRANSFORMS = ("part", "bucket(3, id)", "truncate(10, id)", "month(day)")
_KINDS = ("INT", "BIGINT", "STRING", "DOUBLE", "DECIMAL(9, 2)")
_WIDER = {"INT": "BIGINT", "DECIMAL(9, 2)": "DECIMAL(12, 2)"}


class Statements:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.version = 2 + seed % 2
        self.columns = {"n": "INT", "s": "STRING"}  # Besides id, part, day and loc.
        self.partitioning = self.random.sample(TRANSFORMS, seed % 3)
        self.names_used = 0
        self.has_branch = False

    def create(self):
        properties = [f"'format-version' = '{self.version}'", *self._modes()]
        layout = f"PARTITIONED BY ({', '.join(self.partitioning)})" if self.partitioning else ""
        return (
            "CREATE TABLE {t} (id BIGINT NOT NULL, part STRING, day DATE, "
            f"loc STRUCT<x: INT, y: STRING>, n INT, s STRING) USING iceberg {layout} "
            f"TBLPROPERTIES ({', '.join(properties)})"
        )

    def insert(self):
        return f"INSERT INTO {self._target()} VALUES {self._rows(8)}"

    def step(self):
        steps = {
            self.insert: 3,
            self._delete: 3,
            self._update: 4,
            self._merge: 5,
            self._overwrite: 1,
            self._alter_columns: 3,
            self._alter_layout: 2,
        }
        return self.random.choices(list(steps), list(steps.values()))[0]()

    def _modes(self):
        commands = ("delete", "update", "merge")
        return [f"'write.{each}.mode' = '{self.random.choice(MODES)}'" for each in commands]

    def _target(self):
        return "{t}.branch_b" if self.has_branch and self.random.random() < 0.3 else "{t}"

    def _value(self, kind):
        number = self.random.randrange(-5, 6)
        if self.random.random() < 0.2:
            return f"CAST(NULL AS {kind})"
        if kind == "DATE":
            return f"DATE '{self.random.choice((1969, 2024))}-{number % 12 + 1:02}-15'"
        text = (
            f"'v{number % 3}'" if kind == "STRING" else f"{number}{'' if 'INT' in kind else '.25'}"
        )
        return f"CAST({text} AS {kind})"

    def _names(self):
        return ["id", "part", "day", "loc", *self.columns]

    def _rows(self, count):
        rows = []
        for key in self.random.sample(range(40), count):
            at = f"named_struct('x', {self._value('INT')}, 'y', {self._value('STRING')})"
            cells = [str(key), self._value("STRING"), self._value("DATE"), at]
            rows.append(f"({', '.join([*cells, *map(self._value, self.columns.values())])})")
        return ", ".join(rows)

    def _condition(self, alias="a", depth=0, subqueries=False):
        draw = self.random.random()
        if depth < 2 and draw < 0.35:
            left, right = (self._condition(alias, depth + 1) for _ in range(2))
            negation = self.random.choice(("", "NOT "))
            return f"{negation}({left} {self.random.choice(('AND', 'OR'))} {right})"
        if subqueries and draw > 0.75:
            other = self._condition("o", 2)
            return self.random.choice(
                (
                    f"a.id IN (SELECT o.id + 1 FROM {{t}} o WHERE {other})",
                    f"EXISTS (SELECT 1 FROM {{t}} o WHERE o.id = a.id - 2 AND {other})",
                    f"a.id > (SELECT avg(o.id) FROM {{t}} o WHERE {other})",
                )
            )
        kinds = {"part": "STRING", "day": "DATE", "loc.x": "INT", **self.columns}
        name, kind = self.random.choice(list(kinds.items()))
        return self.random.choice(
            (
                f"{alias}.{name} {self.random.choice(('=', '<', '>=', '<>'))} {self._value(kind)}",
                f"{alias}.{name} {self.random.choice(('IN', 'NOT IN'))} "
                f"({self._value(kind)}, {self._value(kind)})",
                f"{alias}.{name} IS NULL",
                f"{alias}.id % 3 = {self.random.randrange(3)}",
                f"{alias}.id BETWEEN {self.random.randrange(20)} AND 21",
            )
        )

    def _assignments(self, source):
        kinds = {"part": "STRING", "day": "DATE", "loc.x": "INT", **self.columns}
        items = []
        for name, kind in self.random.sample(list(kinds.items()), 2):
            derived = f"{source}.{name}" + ("" if kind in ("STRING", "DATE") else " + 1")
            items.append(f"a.{name} = {self.random.choice((self._value(kind), derived))}")
        return ", ".join(items)

    def _delete(self):
        condition = self._condition(subqueries=True)
        return f"DELETE FROM {self._target()} a WHERE ({condition}){{row_by_row}}"

    def _update(self):
        condition = self._condition(subqueries=True)
        return f"UPDATE {self._target()} a SET {self._assignments('a')} WHERE {condition}"

    def _merge(self):
        choice = self.random.choice
        kinds = [
            ("MATCHED", "ab", lambda: choice(("DELETE", "UPDATE SET *", self._set("b")))),
            (
                "NOT MATCHED",
                "b",
                lambda: choice(("INSERT *", "INSERT (id, part) VALUES (id, part)")),
            ),
            ("NOT MATCHED BY SOURCE", "a", lambda: choice(("DELETE", self._set("a")))),
        ]
        clauses = []
        for match, aliases, action in [
            kind for kind in kinds if self.random.random() < 0.7
        ] or kinds:
            for _ in range(self.random.randint(1, 2)):
                clauses.append(
                    f"WHEN {match} AND {self._condition(choice(aliases))} THEN {action()}"
                )
            if aliases != "a" and self.random.random() < 0.5:
                clauses.append(f"WHEN {match} THEN {action()}")
        source = f"(SELECT * FROM VALUES {self._rows(8)} AS v({', '.join(self._names())}))"
        on = "a.id = b.id" + choice(("", "", f" AND {self._condition('a', 2)}"))
        return f"MERGE INTO {self._target()} a USING {source} b ON {on} {' '.join(clauses)}"

    def _set(self, source):
        return f"UPDATE SET {self._assignments(source)}"

    def _overwrite(self):
        return f"INSERT OVERWRITE {{t}} SELECT * FROM {{t}} a WHERE {self._condition()} OR id < 25"

    def _alter_columns(self):
        self.names_used += 1
        new, old = f"c{self.names_used}", self.random.choice(list(self.columns))
        draw = self.random.random()
        if draw < 0.25 and self.columns[old] in _WIDER:
            self.columns[old] = _WIDER[self.columns[old]]
            return f"ALTER TABLE {{t}} ALTER COLUMN {old} TYPE {self.columns[old]}"
        if draw < 0.45:
            self.columns = {
                new if name == old else name: kind for name, kind in self.columns.items()
            }
            return f"ALTER TABLE {{t}} RENAME COLUMN {old} TO {new}"
        if draw < 0.65 and len(self.columns) > 1:
            del self.columns[old]
            return f"ALTER TABLE {{t}} DROP COLUMN {old}"
        kind = self.random.choice(_KINDS)
        self.columns = {new: kind, **self.columns}
        return f"ALTER TABLE {{t}} ADD COLUMN {new} {kind} AFTER loc"

    def _alter_layout(self):
        draw, term = self.random.random(), self.random.choice(TRANSFORMS)
        if draw < 0.3:
            self.has_branch = True
            return "ALTER TABLE {t} CREATE OR REPLACE BRANCH b"
        if draw < 0.45:
            return f"ALTER TABLE {{t}} SET TBLPROPERTIES ({', '.join(self._modes())})"
        if draw < 0.55:
            return "ALTER TABLE {t} WRITE ORDERED BY day DESC, id"
        verb = "DROP" if term in self.partitioning else "ADD"
        self.partitioning = sorted(set(self.partitioning) ^ {term})
        return f"ALTER TABLE {{t}} {verb} PARTITION FIELD {term}"
