CREATE TABLE t (id BIGINT NOT NULL, level STRING DEFAULT 'info', n INT) PARTITIONED BY (level)
TBLPROPERTIES ('format-version' = '3');
INSERT INTO t VALUES (9007199254740993, DEFAULT, 1), (2e0, 5, '2');
--# 2 rows inserted
INSERT INTO t (n, id) SELECT 3, 3;
INSERT INTO TABLE t BY NAME SELECT 4 AS n, 4 AS id, NULL AS level;
WITH v AS (SELECT 5 AS x) INSERT INTO t PARTITION (level = 'warn') SELECT x, x FROM v;
INSERT INTO t (WITH v AS (SELECT 6 AS x) SELECT x, 'warn', x FROM v);
FROM t;
--> 9007199254740993|info|1
--> 2|5|2
--> 3|info|3
--> 4|NULL|4
--> 5|warn|5
--> 6|warn|6

-- A value that does not fit its column is an error, and nothing is stored.
INSERT INTO t VALUES (1, 'a', 1), (1, 'a', 3000000000);
--! column 'n', of type int
--! 3000000000
INSERT INTO t VALUES (1, 'a', 1.5);
--! '1.5' does not fit
INSERT INTO t VALUES (1, 'a', 'many');
--! 'many'
INSERT INTO t VALUES (NULL, 'a', 1);
--! column 'id'
INSERT INTO t SELECT range, 'a', range * 10000 FROM range(300000);
--! column 'n'
INSERT INTO t VALUES (1, 'a', 1),
  (1, 'a');
--! line 2, column 4: expected a value for each of the 3 columns (id, level, n), but found 2
INSERT INTO t SELECT 1, 'a', 1, 1;
--! but found 4
INSERT INTO t (id, id) VALUES (1, 1);
--! given twice
INSERT INTO t BY NAME SELECT 1 AS id, 1 AS m;
--! 'm'
SELECT count(*) FROM t;
--> 6

INSERT OVERWRITE t PARTITION (level = 'warn') VALUES (7, 7);
--# 1 row inserted, 2 rows deleted
INSERT INTO t REPLACE WHERE id < 4 VALUES (0, 'info', 0);
--# 1 row inserted, 2 rows deleted
SET spark.sql.sources.partitionOverwriteMode = dynamic;
INSERT OVERWRITE t SELECT 8, level, sum(n) FROM t WHERE level = 'info' GROUP BY level;
FROM t;
--> 4|NULL|4
--> 7|warn|7
--> 8|info|1
RESET spark.sql.sources.partitionOverwriteMode;
INSERT OVERWRITE TABLE t SELECT * FROM t WHERE id = 7;
SELECT id FROM t;
--> 7

CREATE TABLE every (b BOOLEAN, i INT, l BIGINT, f FLOAT, d DOUBLE, m DECIMAL(38, 2), day DATE, t TIME,
  ts TIMESTAMP_NTZ, tz TIMESTAMP_LTZ, s VARCHAR(3), u UUID, x FIXED(2), y BINARY,
  st STRUCT<a: INT, b: ARRAY<STRING>>, li INT[], ma MAP<STRING, STRUCT(q INT)>);
INSERT INTO every VALUES (true, -1, 1, 0.1, 'NaN', 1.005, '9999-12-31', '23:59:59.999999',
  TIMESTAMP_NTZ '1969-12-31 23:59:59', '2024-01-01 01:00:00+01', 'it''s', 'f79c3e09-677c-4bbd-a479-3f349cb785e7',
  X'00FF', 'ab', named_struct('b', array('x', NULL), 'a', 1), array(), map('k', struct(2)));
FROM every;
--> true|-1|1|0.1|NaN|1.01|9999-12-31|23:59:59.999999|1969-12-31T23:59:59|2024-01-01T00:00:00+00:00|it's|f79c3e09-677c-4bbd-a479-3f349cb785e7|00FF|6162|{"a":1,"b":["x",null]}|[]|{"k":{"q":2}}
SELECT count(*) FROM every WHERE b AND f = 0.1 AND d > 1e308 AND m = 1.01 AND day > '9999-12-30' AND t > '23:00'
  AND ts < DATE '1970-01-01' AND tz = '2024-01-01' AND s LIKE 'it%' AND u = 'f79c3e09-677c-4bbd-a479-3f349cb785e7'
  AND x = X'00FF' AND y > 'a' AND st.a = 1;
--> 1
INSERT INTO every (st) VALUES (named_struct('a', 1, 'c', 2));
--! column 'st': it has no field 'c'
INSERT INTO every (li) VALUES ([1, 2.5]);
--! '2.5' does not fit
INSERT INTO every (x) VALUES (X'00');
--! column 'x'
INSERT INTO every (t) VALUES ('24:00:00');
--! 86400000000

-- Each width in which DuckDB holds a decimal, over several of its vectors.
CREATE TABLE money (a DECIMAL(4, 1), b DECIMAL(9, 1), c DECIMAL(18, 1), d DECIMAL(19, 1));
INSERT INTO money SELECT x, x * 100000, x * 100000000000000, x * 1000000000000000
FROM (SELECT nullif(range % 1999 - 999, 5)::DECIMAL(4, 1) AS x FROM range(5997));
SELECT min(a), max(b), min(c), max(d), sum(a), sum(b), sum(c), count(c) FROM money;
--> -999.0|99900000.0|-99900000000000000.0|999000000000000000.0|-15.0|-1500000.0|-1500000000000000.0|5994
