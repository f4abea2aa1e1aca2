"""Seeded expressions. Each kind has some constants, and forms whose {kind}s are filled in turn."""

import re

CONSTANTS = {
    "bool": ["true", "false"],
    "int": ["0", "1", "2", "3", "-1", "-2", "7", "-13", "100", "1234", "2147483647", "-2147483648"],
    "small": ["0", "1", "2", "3", "5", "-1", "-2"],
    "whole": [
        "5Y",
        "-128Y",
        "127Y",
        "300S",
        "-7S",
        "0L",
        "12L",
        "-5000000000L",
        "9223372036854775807L",
    ],
    "real": [
        "0D",
        "-0D",
        "0.1D",
        "2.5D",
        "-2.675D",
        "1e7",
        "123456.789D",
        "1e-4",
        "0.5F",
        "-3.25F",
        "double('NaN')",
        "double('inf')",
    ],
    "dec": [
        "0.0",
        "1.5",
        "-2.50",
        "0.005",
        "99.99",
        "123456789.123456",
        "CAST(10.25 AS DECIMAL(38,18))",
        "CAST(-7 AS DECIMAL(38,0))",
        "CAST(3.125 AS DECIMAL(18,3))",
        "99999999999999999.9",
        "0.00000001",
        "12345678901234567890.12345",
    ],
    "text": [
        "''",
        "' '",
        "'a'",
        "'abc'",
        "'Hello, wörld'",
        "' pad '",
        "'a,b,,c'",
        "'ß İ'",
        "'12'",
        "' -7 '",
        "'1.50'",
        "'1e2'",
        "'true'",
        "'2024-02-29'",
        "'2024-03-10 02:30:00'",
        "'2023-12-31T23:59:59.999+02:00'",
        "'a_b%'",
        "'😀x'",
        "'aXbXc'",
        r"'l1\nl2'",
    ],
    "date": [
        "DATE '2024-02-29'",
        "DATE '2023-12-31'",
        "DATE '1970-01-01'",
        "DATE '1969-07-20'",
        "DATE '2021-01-03'",
        "DATE '2024-03-10'",
    ],
    "time": [
        "TIMESTAMP '2024-03-10 01:59:59.5'",
        "TIMESTAMP '2024-11-03 01:30:00'",
        "TIMESTAMP '1969-12-31 23:59:59.999999'",
        "TIMESTAMP '2024-01-31 12:00:00'",
        "TIMESTAMP_NTZ '2024-03-10 02:30:00'",
        "TIMESTAMP_NTZ '2000-02-29 00:00:00.123'",
    ],
    "span": [
        "INTERVAL 1 DAY",
        "INTERVAL -36 HOURS",
        "INTERVAL '1 02:03:04.5' DAY TO SECOND",
        "INTERVAL 90 MINUTES",
    ],
    "months": ["INTERVAL 1 MONTH", "INTERVAL -2 YEARS", "INTERVAL '1-11' YEAR TO MONTH"],
    "ints": ["array(1, 2, 3)", "array(3, NULL, 3, -1)", "CAST(array() AS ARRAY<INT>)", "array(7)"],
    "texts": ["array('a', 'b')", "array('b', NULL, '', 'b')", "CAST(array() AS ARRAY<STRING>)"],
    "map": ["map('a', 1, 'b', 2)", "map('', NULL, 'abc', 3)", "CAST(map() AS MAP<STRING, INT>)"],
    "row": ["named_struct('a', 1, 'b', 'x')", "named_struct('a', CAST(NULL AS INT), 'b', 'y')"],
    "json": [
        """'{"a": 1, "b": "x", "c": [1, 2.50, {"d": null}]}'""",
        """'{"a": "1", "b": {"e": true}}'""",
        "'[1, 2]'",
        "'{broken'",
        """"{'a': 2}" """,
    ],
}
# These are never replaced by a column or an expression.
CHOICES = {
    "digits": ["0", "1", "2", "-1", "-2", "10"],
    "regex": [
        "'a'",
        "'[a-c]+'",
        r"'(\\d+)'",
        r"'(\\w)(\\W)?'",
        r"'\\s*'",
        "'^(.)'",
        "'(,|X)'",
        "'(?i)(h)'",
        "'(.)$'",
        "''",
        "'(x)*'",
    ],
    "like": ["'a%'", "'%b_'", r"'a\\_b%'", "'_'", "'%'", "''"],
    "pattern": [
        "'yyyy-MM-dd'",
        "'yyyy-MM-dd HH:mm:ss'",
        "'y/M/d h:m a'",
        "'dd MMM yy'",
        "'yyyyMMddHHmmss'",
        "'EEEE, D Q'",
        """"yyyy-MM-dd'T'HH:mm:ss.SSSXXX" """,
        "'MMMM k K Z'",
        "'yyyy-MM-dd[ HH:mm[:ss]]'",
    ],
    "unit": ["YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND"],
    "zone": ["'UTC'", "'Asia/Kolkata'", "'America/Los_Angeles'", "'+02:00'"],
    "path": ["'$.a'", "'$.b'", "'$.c[1]'", "'$.c[*]'", "'$[0]'", "'$.b.e'", "'$'", "'$.c[2].d'"],
    "picture": ["'999'", "'000.00'", "'$9,999.99'", "'0G000D0'", "'999,999,999,999.999999'"],
    "test": ["=", "<", ">=", "<>", "<=>"],
    "op": ["+", "-", "*", "/", "%"],
    "whole_type": ["TINYINT", "SMALLINT", "INT", "BIGINT"],
    "dec_type": ["DECIMAL", "DECIMAL(5,2)", "DECIMAL(18,4)", "DECIMAL(38,10)"],
    "cast": ["CAST", "TRY_CAST"],
}
GROUPS = {
    "exact": ["int", "small", "whole", "dec"],
    "num": ["int", "small", "whole", "real", "dec"],
    "moment": ["date", "time"],
    "scalar": ["bool", "int", "whole", "real", "dec", "text", "date", "time"],
    "any": [
        "bool",
        "int",
        "whole",
        "real",
        "dec",
        "text",
        "date",
        "time",
        "span",
        "months",
        "ints",
        "texts",
        "row",
    ],
}
FORMS = {
    "bool": """({num} {test} {num}); ({text} {test} {text}); ({moment} {test} {moment})
        ({text} {test} {scalar}); ({ints} {test} {ints}); ({row} {test} {row})
        ({span} {test} {span}); ({bool} AND {bool}); ({bool} OR {bool}); (NOT {bool})
        ({any} IS NULL); ({bool} IS NOT TRUE); ({num} IN ({num}, {num}))
        ({text} NOT IN ({text}, {int})); ({num} BETWEEN {num} AND {num}); ({text} LIKE {like})
        ({text} ILIKE {like}); ({text} RLIKE {regex}); contains({text}, {text})
        startswith({text}, {text}); endswith({text}, {text}); isnan({num})
        {cast}({scalar} AS BOOLEAN); array_contains({ints}, {num})
        arrays_overlap({ints}, {ints}); exists({ints}, x -> x > {int})
        forall({texts}, x -> x < {text}); map_contains_key({map}, {text})""",
    "int": """({int} + {int}); ({int} - {small}); ({small} * {small}); ({int} % {int})
        pmod({int}, {int}); (- {int}); abs({int}); ({int} & {whole}); ({int} << {small})
        shiftrightunsigned({int}, {small}); (~ {int}); length({text}); instr({text}, {text})
        locate({text}, {text}, {small}); ascii({text}); levenshtein({text}, {text})
        year({moment}); month({moment}); dayofweek({moment}); weekofyear({moment})
        dayofyear({moment}); hour({moment}); minute({time}); datediff({moment}, {moment})
        size({ints}); {ints}[{small}]; try_element_at({ints}, {small}); get({ints}, {small})
        {map}[{text}]; array_max({ints}); aggregate({ints}, 0, (a, x) -> a + x)
        hash({any}, {any}); {cast}({scalar} AS INT); regexp_count({text}, {regex}); {row}.a
        round({int}, {digits}); find_in_set({text}, {text}); bit_count({whole})
        try_add({int}, {int}); nullif({int}, {int}); regexp_instr({text}, {regex})""",
    "small": """({int} % 4); length({text}); sign({int})::INT""",
    "whole": """({whole} + {whole}); ({whole} * {int}); ({whole} % {whole})
        ({exact} div {exact}); ({whole} ^ {whole}); ({text} + {int}); floor({real})
        ceil({real}); {cast}({scalar} AS {whole_type}); xxhash64({any})
        unix_timestamp({moment}); unix_millis({time}); try_multiply({whole}, {whole})
        timestampdiff({unit}, {moment}, {moment}); array_position({ints}, {int})
        greatest({whole}, {int}); coalesce({text}, {int}); bround({whole}, {digits})
        shiftright({whole}, {int}); CAST({span} AS BIGINT); extract(DAY FROM {span})
        unix_timestamp({text}, {pattern}); pmod({whole}, {whole})""",
    "real": """({real} {op} {num}); ({int} / {whole}); ({text} * {dec})
        round({real}, {digits}); bround({real}, {digits}); sqrt({num}); abs({real})
        {cast}({scalar} AS DOUBLE); {cast}({num} AS FLOAT); months_between({moment}, {moment})
        try_divide({num}, {real}); least({real}, {num}); nanvl({real}, {num}); sign({num})
        pmod({real}, {num}); if({bool}, {real}, {num}); rint({num}); (- {real})""",
    "dec": """({dec} {op} {dec}); ({dec} {op} {exact}); ({exact} {op} {dec})
        round({dec}, {digits}); bround({dec}, {digits}); floor({dec}); ceil({num}, {digits})
        {cast}({scalar} AS {dec_type}); abs({dec}); (- {dec}); coalesce({dec}, {exact})
        greatest({dec}, {exact}); pmod({dec}, {exact}); try_divide({dec}, {exact})
        CASE WHEN {bool} THEN {dec} ELSE {exact} END; extract(SECOND FROM {time})""",
    "text": """to_char({exact}, {picture}); string(to_number({text}, {picture}))
        ({text} || {scalar}); concat_ws({text}, {texts}, {text}); upper({text})
        lower({text}); initcap({text}); trim({text}); ltrim({text}, {text})
        substring({text}, {small}, {small}); substr({text}, {int}); left({text}, {small})
        right({text}, {small}); lpad({text}, {small}, {text}); rpad({text}, 7)
        repeat({text}, {small}); reverse({text}); replace({text}, {text}, {text})
        translate({text}, {text}, {text}); split_part({text}, {text}, {small})
        substring_index({text}, {text}, {small})
        overlay({text} PLACING {text} FROM {small} FOR {small})
        regexp_extract({text}, {regex}, 0); regexp_extract({text}, {regex})
        regexp_replace({text}, {regex}, '<$0>'); regexp_substr({text}, {regex})
        CAST({any} AS STRING); CAST({map} AS STRING); date_format({moment}, {pattern})
        from_unixtime({int}); hex({whole}); hex({text}); md5({text}); base64({text})
        conv({text}, 16, -10); format_number({num}, {small}); format_number({num}, '#,##0.0#')
        format_string('%5d|%-6s|%.1f', {whole}, {text}, {real}); array_join({texts}, {text})
        get_json_object({json}, {path}); to_json(struct({any} AS a, {map} AS m))
        soundex({text}); nvl({text}, {text}); chr({int}); url_encode({text})
        elt({small}, {text}, {text}); element_at({texts}, {small}); mask({text})
        dayname({moment})""",
    "date": """date_add({moment}, {small}); date_sub({date}, {small}); ({date} + {small})
        ({date} + {months}); add_months({moment}, {small}); last_day({moment})
        trunc({moment}, '{unit}'); next_day({date}, 'Tue'); {cast}({text} AS DATE)
        to_date({time}); try_to_date({text}, {pattern}); make_date(2024, {small}, 30)""",
    "time": """({moment} + {span}); ({time} - {span}); ({time} - {months})
        date_trunc('{unit}', {moment}); timestampadd({unit}, {small}, {moment})
        {cast}({scalar} AS TIMESTAMP); {cast}({text} AS TIMESTAMP_NTZ)
        CAST({moment} AS TIMESTAMP_NTZ); from_utc_timestamp({time}, {zone})
        to_utc_timestamp({time}, {zone})
        try_to_timestamp(date_format({time}, {pattern}), {pattern}); timestamp_seconds({num})
        coalesce({moment}, {moment}); try_to_timestamp({text}, {pattern})
        convert_timezone({zone}, {zone}, {time})""",
    "span": """({moment} - {moment}); ({span} + {span}); ({span} * {num}); ({span} / {num})
        (- {span}); CAST({span} AS INTERVAL HOUR); CAST({exact} AS INTERVAL SECOND)""",
    "months": """({months} - {months}); ({months} * {num}); make_ym_interval({small}, {small})""",
    "ints": """array({int}, {small}); concat({ints}, {ints}); array_distinct({ints})
        array_union({ints}, {ints}); array_except({ints}, {ints})
        array_intersect({ints}, {ints}); sort_array({ints}, false); array_sort({ints})
        slice({ints}, {small}, {small}); array_remove({ints}, {int})
        array_insert({ints}, {small}, {int}); array_append({ints}, {int})
        transform({ints}, (x, i) -> x * i + {small}); filter({ints}, x -> x <> {int})
        zip_with({ints}, {ints}, (x, y) -> x - y); sequence({small}, {small})
        map_values({map}); array_repeat({int}, {small}); from_json({json}, 'ARRAY<INT>')
        TRY_CAST({texts} AS ARRAY<INT>); reverse({ints})""",
    "texts": """split({text}, {regex}); split({text}, {regex}, {small})
        regexp_extract_all({text}, {regex}, 0); map_keys({map}); CAST({ints} AS ARRAY<STRING>)
        json_object_keys({json})""",
    "map": """map({text}, {int}); map_concat({map}, {map})
        map_filter({map}, (k, v) -> v > {int}); transform_values({map}, (k, v) -> length(k))
        from_json({json}, 'MAP<STRING, INT>')""",
    "row": """named_struct('a', {int}, 'b', {text}); from_json({json}, 'a INT, b STRING')
        if({bool}, {row}, {row})""",
    "json": """to_json({row}); to_json({ints})""",
}


class Expressions:
    """Over the one row of `table`, so that both what is folded and what is run are tried."""

    def __init__(self, draw):
        self._draw = draw
        cells = {f"{kind}_{i}": self._cell(kind) for kind in CONSTANTS for i in range(2)}
        self.table = f"VALUES ({', '.join(cells.values())}) AS t({', '.join(cells)})"

    def _cell(self, kind):
        value = self._draw.choice(CONSTANTS[kind])
        return f"if(false, {value}, NULL)" if self._draw.random() < 0.08 else value

    def make(self, kind=None, depth=3):
        draw = self._draw
        if kind in CHOICES:
            return draw.choice(CHOICES[kind])
        if kind is None:
            kind = draw.choices(list(FORMS), [len(forms) for forms in FORMS.values()])[0]
        elif draw.random() < 0.6 or depth == 0:
            kind = draw.choice(GROUPS.get(kind, [kind]))
            return draw.choice([f"{kind}_0", f"{kind}_1", f"({draw.choice(CONSTANTS[kind])})"])
        form = draw.choice(re.split(r"; |\n *", FORMS[draw.choice(GROUPS.get(kind, [kind]))]))
        return re.sub(r"\{(\w+)\}", lambda found: self.make(found[1], depth - 1), form)
