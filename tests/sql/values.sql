-- Decimals are divided and averaged as decimals.
CREATE NAMESPACE db;
USE db;
CREATE TABLE money (id INT, m DECIMAL(10, 2));
INSERT INTO money VALUES (0, 2.01), (2, 1.13), (3, -1.13);
SELECT typeof(m / 2), m / 2, typeof(id / 2), typeof(m / 2e0) FROM money WHERE id = 0;
--> DECIMAL(38,12)|1.005000000000|DOUBLE|DOUBLE
SELECT avg(m), typeof(avg(id)), avg(m) FILTER (WHERE id > 9), avg(DISTINCT abs(m)) FROM money;
--> 0.670000000000|DOUBLE|NULL|1.570000000000
SELECT avg(m) OVER (ORDER BY id ROWS 1 PRECEDING) FROM money ORDER BY id;
--> 2.010000000000
--> 1.570000000000
--> 0.000000000000
SELECT 2.0 / 3, -2.0 / 3, 1 / 0.3, 12345678901234567890.12 / 0.000000000000000000000007 IS NULL;
--! more than 38 digits
SELECT 2.0 / 3, -2.0 / 3, 1 / 0.3, 99999999999999999999999999.99 / 333333333333333333333333333.3;
--> 0.66666666667|-0.66666666667|3.3333333333|0.300000000000000000
UPDATE money SET m = m / 2;
SELECT m FROM money ORDER BY id;
--> 1.01
--> 0.57
--> -0.57

-- A division by zero is an error, where it is reached.
UPDATE money SET m = 5 / id;
--! division by zero
SELECT m / 0 FROM money;
--! division by zero
SELECT 7 % id FROM money;
--! division by zero
SELECT 7 // 0;
--! division by zero
SELECT 1e0 / 0e0;
--! division by zero
SELECT count(6 / nullif(id, 0)), sum(CASE WHEN id > 0 THEN 6 / id END), count(NULL / 0) FROM money;
--> 2|5.0|0
SELECT id FROM money WHERE id <> 0 AND 6 / id = 2;
--> 3

SELECT * FROM (SELECT id, sum(m) / sum(id) p FROM money GROUP BY id HAVING sum(id) > 0) WHERE p > 0;
--> 2|0.285000000000000000
SELECT count(*) FROM (SELECT 10 / x AS r FROM range(3) t(x) WHERE x <> 0) WHERE r > 1;
--> 2
SELECT sum(m / id) FILTER (WHERE id <> 0) FROM money;
--> 0.095000000000

-- Quotients can be multiplied, and small ones keep their digits.
SELECT round((1000.00 / 3 / 7) * (2000.00 / 3 / 7), 2), 1 / 3000000000000.0,
  round((9.99 / 1.19) * (1 + 0.19 / 12) * (100.0 / 3) * (-1.5 / 7), 2);
--> 4535.15|0.000000000000333333|-60.91

-- Text with an offset is an instant or an error.
CREATE TABLE events (raw STRING, ts TIMESTAMPTZ, local TIMESTAMP, day DATE);
INSERT INTO events VALUES ('2024-03-11T23:30:00-05:00', NULL, NULL, '2024-03-01');
UPDATE events SET ts = CAST(raw AS TIMESTAMP);
--! no place for its time zone
SELECT TRY_CAST(raw AS TIMESTAMP) FROM events;
--! no place for its time zone
UPDATE events SET local = to_json(raw);
--! no place for its time zone
SELECT raw::VARIANT::TIMESTAMP FROM events;
--! no place for its time zone
SELECT [raw]::TIMESTAMP[] FROM events;
--! no place for its time zone
SELECT to_json({'t': raw})::STRUCT(t TIMESTAMP) FROM events;
--! no place for its time zone
SELECT from_json('{"x": 1, "t": ["' || raw || '"]}', '{"t": ["TIMESTAMP"], "y": "INT"}') FROM events;
--! no place for its time zone
SELECT json_transform('{"t": "2024-03-11 10:00:00", "x": 1}', '{"t": "TIMESTAMP", "y": "INT"}').t::STRING;
--> 2024-03-11 10:00:00
SELECT TRY_CAST('12:30 - 13:00' AS TIME), TRY_CAST('n/a: none-given' AS TIME);
--> NULL|NULL
UPDATE events SET ts = raw;
UPDATE events SET local = ts;
--! AT TIME ZONE
UPDATE events SET local = ts AT TIME ZONE 'America/New_York';
SELECT hour(ts), hour(local) FROM events;
--> 4|0
UPDATE events SET local = now();
DELETE FROM events WHERE day >= '2024-03-01 12:00';
--# No rows changed
DELETE FROM events WHERE day BETWEEN '2024-03-01 00:00:00.000000001' AND '2024-03-02';
--# No rows changed

-- JSON is stored whole in nested columns.
CREATE TABLE parsed (s STRUCT<a: STRING>, l ARRAY<STRING>, m MAP<STRING, STRING>);
INSERT INTO parsed SELECT to_json({'a': t}), to_json([t]), to_json(MAP {t: t})
  FROM (SELECT repeat('text ', 5) || range AS t FROM range(5000));
SELECT count(*) FROM parsed JOIN (SELECT repeat('text ', 5) || range AS t FROM range(5000))
  ON s.a = t AND l[1] = t AND m[t] = t;
--> 5000

-- A zoned time keeps its nanoseconds and its zone.
CREATE TABLE ticks (t TIMESTAMPTZ_NS) TBLPROPERTIES ('format-version' = 3);
INSERT INTO ticks VALUES ('2024-03-01 12:00:00.000000001+02:00');
CREATE TABLE copied TBLPROPERTIES ('format-version' = 3) AS SELECT min(t) AS t FROM ticks;
SHOW CREATE TABLE copied;
--~ TIMESTAMPTZ_NS
SET TIME ZONE 'Asia/Tokyo';
SELECT hour(t), epoch_ns(t), t::TIMESTAMP_NS::STRING, t::STRING, t > TIMESTAMPTZ '2024-03-01 10:00:00Z',
  t = '2024-03-01 19:00:00.000000001', t::DATE, t::VARIANT::TIMESTAMPTZ_NS = t FROM copied;
--> 19|1709287200000000001|2024-03-01 19:00:00.000000001|2024-03-01 10:00:00.000000001+00:00|true|true|2024-03-01|true
SET TIME ZONE 'UTC';
SELECT count(*) FROM ticks JOIN copied USING (t) WHERE t - INTERVAL 1 HOUR < now() AND year(t) = 2024;
--> 1

-- Forms that can only be mistakes.
CREATE TABLE logs (error STRING, tags ARRAY<STRING>);
INSERT INTO logs VALUES ('a_b', ['p']), ('ERROR', []), ('a\xb', NULL);
DELETE FROM logs WHERE tags[0] IS NULL;
--! the first is [1]
DELETE FROM logs WHERE error = "ERROR";
--! for text, write 'ERROR'
DELETE FROM logs WHERE error IN ('x', "ERROR");
--! for text, write 'ERROR'
DELETE FROM logs WHERE error LIKE "ERROR";
--! for text, write 'ERROR'
DELETE FROM logs WHERE error LIKE 'a\_b';
--! add ESCAPE '\'
SELECT error FROM logs WHERE error LIKE 'a\_b' ESCAPE '\' AND error = error AND map(0, 1)[0] = 1;
--> a_b
ATTACH 'dbname=shop password=dummy' AS pg (TYPE postgres);
--! postgres
ATTACH '${folder}/other.duckdb' AS other;
--! takes an Iceberg warehouse

-- A column is given another type by writing it anew.
CREATE TABLE counts (id INT NOT NULL COMMENT 'first', n BIGINT, note STRING);
INSERT INTO counts VALUES (1, 9007199254740993, '007');
ALTER TABLE counts REWRITE COLUMN n AS DOUBLE;
--! 9007199254740993
ALTER TABLE counts REWRITE COLUMN note AS INT;
--! leading zero
ALTER TABLE counts REWRITE COLUMN id AS STRING;
SELECT typeof(id), * FROM counts;
--> VARCHAR|1|9007199254740993|007
SHOW CREATE TABLE counts;
--~ id STRING NOT NULL COMMENT 'first'
FROM counts.changes;
--! another type
CREATE TABLE parts (id BIGINT NOT NULL, v BIGINT) PARTITIONED BY (v) IDENTIFIER FIELDS (id);
INSERT INTO parts VALUES (1, 7), (2, 8);
ALTER TABLE parts REWRITE COLUMN v AS STRING;
INSERT INTO parts VALUES (3, 'x');
SELECT id FROM parts WHERE v IN ('7', 'x') ORDER BY id;
--> 1
--> 3
SHOW CREATE TABLE parts;
--~ PARTITIONED BY (v)
