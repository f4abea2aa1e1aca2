-- Statements that could change or give the wrong rows without a word.
CREATE NAMESPACE db;
CREATE TABLE db.t (id INT, v STRING);
INSERT INTO db.t VALUES (1, 'a'), (2, 'b'), (3, NULL);
CREATE TABLE db.s AS SELECT 2 AS id, 'x' AS v;

-- An inner `t` must not capture db.t.id.
DELETE FROM db.t WHERE EXISTS (SELECT 1 FROM db.s t WHERE t.id = db.t.id);
--! called
WITH t AS (SELECT 2 AS id) DELETE FROM db.t WHERE EXISTS (SELECT 1 FROM t WHERE t.id = db.t.id);
--! called

-- A write never goes to the table that its name hides.
USE db;
WITH t AS (SELECT 1 AS id) DELETE FROM t;
--! t
CREATE TEMP VIEW t AS SELECT * FROM db.t WHERE id = 1;
DELETE FROM t;
--! temporary view
DROP TABLE t;
--! temporary view
DROP VIEW t;
INSERT OVERWRITE t PARTITION (id = 1) SELECT 'z';
--! partition
SELECT count(*) FROM t;
--> 3

MERGE INTO t USING (SELECT 1 AS id, 'a' AS v, 'b' AS v) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET *;
--! 'v'
MERGE INTO t USING s ON t.id = s.id AND s.id IN (SELECT id FROM db.s)
  WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
FROM t ORDER BY id;
--> 1|a
--> 2|x
--> 3|NULL
SELECT r.v, 1L + 1, nvl(NULL, 4) FROM (SELECT struct(id, v) AS r FROM s);
--> x|2|4
FROM t TIMESTAMP AS OF 1700000000000;
--! seconds
FROM t TIMESTAMP AS OF INTERVAL INTERVAL INTERVAL 1;
--! INTERVAL

ALTER TABLE t SET TBLPROPERTIES ('write.wap.enabled' = 'true');
SET spark.wap.branch = audit;
CREATE OR REPLACE TABLE t AS SELECT 1 AS id;
--! spark.wap
RESET spark.wap.branch;
SET spark.wap.id = 'w';
BEGIN;
INSERT INTO t VALUES (10, 'a');
INSERT INTO t VALUES (11, 'a');
--! stages one write
ROLLBACK;
RESET spark.wap.id;

-- A view finds its columns by name, however odd.
CREATE TABLE odd ("a b" INT, "c d" INT, "e,f" INT);
INSERT INTO odd VALUES (1, 2, 3);
CREATE VIEW odd_view AS SELECT * FROM odd;
ALTER TABLE odd ALTER COLUMN "e,f" FIRST;
FROM odd_view;
--> 1|2|3
ALTER TABLE odd DROP COLUMN "a b";
ALTER TABLE odd ADD COLUMN other INT;
FROM odd_view;
--! no longer gives the column 'a b'
CREATE TABLE nested AS SELECT {'a': 1} AS s;
CREATE VIEW nested_view AS SELECT * FROM nested;
ALTER TABLE nested ADD COLUMN s.c INT;
ALTER TABLE nested DROP COLUMN "s.a";
--! no column 's.a'
ALTER TABLE nested RENAME COLUMN "s.a" TO b;
--! no column 's.a'
ALTER TABLE nested ALTER COLUMN "s.a" TYPE BIGINT;
--! no column 's.a'
ALTER TABLE nested SET IDENTIFIER FIELDS "s.a";
--! no column 's.a'
SELECT s.a FROM nested_view;
--> 1
CREATE TABLE dots ("a.b" INT, l ARRAY<STRUCT<x: INT, y: INT>>);
ALTER TABLE dots RENAME COLUMN "a.b" TO c;
ALTER TABLE dots RENAME COLUMN l.element.x TO z;
ALTER TABLE dots DROP COLUMN l.element.y;
INSERT INTO dots VALUES (1, [{'z': 2}]);
SELECT c, l[1].z FROM dots;
--> 1|2

-- Text that meets a number is never rounded to fit it.
CREATE TABLE prices (id INT, price DECIMAL(3, 1), code STRING);
INSERT INTO prices VALUES (2, 1.3, '1.5'), (20, 2.0, '20.0');
DELETE FROM prices WHERE id = '1.5';
--! '1.5' does not fit
DELETE FROM prices WHERE id IN ('7', '15e-1');
--! '15e-1' does not fit
UPDATE prices SET id = 0 WHERE price BETWEEN '1.25' AND '1.3';
--! '1.25' does not fit
DELETE FROM prices WHERE id = code;
--! '1.5' does not fit
MERGE INTO prices p USING (SELECT code FROM prices) s ON p.id = s.code WHEN MATCHED THEN DELETE;
--! '1.5' does not fit
WITH c AS NOT MATERIALIZED (SELECT id FROM prices WHERE id = code)
  DELETE FROM prices WHERE id IN (FROM c) OR id + 1 IN (FROM c);
--! '1.5' does not fit
UPDATE prices SET id = 0 WHERE id = (SELECT min(code) FROM prices);
--! '1.5' does not fit
CREATE VIEW rounding AS FROM prices p WHERE id = (SELECT code FROM prices WHERE id = p.id);
MERGE INTO prices p USING rounding r ON p.id = r.id WHEN MATCHED THEN DELETE;
--! '1.5' does not fit
DELETE FROM prices WHERE id = ('{"a": 1.5}' -> 'a');
--! '1.5' does not fit
DELETE FROM prices WHERE [id] = '[1.5]';
--! '1.5' does not fit
SELECT id FROM prices WHERE id = (SELECT min(code) FROM prices)::INT AND id = (SELECT '2');
--> 2
SELECT id = '2.0', id = '0.2e1', price = '1.30', id = '1.5'::INT, id = CAST(code AS INT) FROM prices ORDER BY id;
--> true|true|true|true|true
--> false|false|false|false|true
SELECT id FROM (FROM prices ORDER BY id DESC LIMIT 1) WHERE id = code;
--> 20

-- A long number is exact, or refused.
CREATE TABLE digits (d DECIMAL(38, 38));
INSERT INTO digits VALUES (0.123456789012345678901234567890123456789);
--! more than 38 digits
INSERT INTO digits VALUES (0.123_456_789_012_345_678_901_234_567_890_123_456_789);
--! more than 38 digits
SELECT 1_000L + 1, 0.100_000_000_000_000_000_000_000_000_000_000_000_01 > 0.1;
--> 1001|true
INSERT INTO digits VALUES (-0.1234567890123456789012345678901234567800);
SELECT d::STRING LIKE '-%.12345678901234567890123456789012345678',
  12345678901234567890123456789012345678.0::STRING, 0.500000000000000000000000000000000000001e0 = 0.5 FROM digits;
--> true|12345678901234567890123456789012345678|true

-- No part of a value is dropped on its way into a column.
CREATE TABLE times (d DATE, ts TIMESTAMP, z TIMESTAMPTZ, ns TIMESTAMPTZ_NS, n BIGINT)
  TBLPROPERTIES ('format-version' = '3');
INSERT INTO times (d) VALUES ('2024-01-01 garbage');
--! garbage
INSERT INTO times (ts) VALUES ('2024-01-01 10:00:00+05:00');
--! +05:00
INSERT INTO times (n) VALUES (9007199254740993.5);
--! 9007199254740993.5
INSERT INTO times (n) VALUES ('9007199254740993.5');
--! 9007199254740993.5
INSERT INTO times (n) VALUES ('15e-0_1');
--! 15e-0_1
CREATE TABLE lists (l ARRAY<BIGINT>) AS SELECT [9007199254740993.5];
--! 9007199254740993.5
INSERT INTO times (z, ns) VALUES (TIMESTAMP '2024-01-01 10:00:00+05:00', TIMESTAMPTZ '2024-01-01 10:00:00+05');
SELECT hour(z::TIMESTAMP), hour(ns) FROM times;
--> 5|5
ALTER TABLE times ADD PARTITION FIELD day(ts);
ALTER TABLE times ADD PARTITION FIELD hour(ts);
DESCRIBE EXTENDED times;
--~ hour(ts)

-- DuckDB has a time that Iceberg lacks.
CREATE TABLE clock AS SELECT TIME '23:00' AS at_night;
SELECT count(*) FROM clock WHERE at_night < '24:00';
--> 1
DELETE FROM clock WHERE at_night >= '24:00';
--# No rows changed

CREATE TABLE places ("place:position" BIGINT, v INT);
DELETE FROM places WHERE v % 20 = 10;
--! place:position

-- Rows that were written for the table that was replaced have no place in the new one.
--@ other
BEGIN;
INSERT INTO db.s VALUES (7, 'seven');
--@ first
CREATE OR REPLACE TABLE db.s AS SELECT 1 AS z;
--@ other
COMMIT;
--! no longer has the columns
FROM db.s;
--> 1

CREATE TABLE db.alike (a INT, "A" INT);
--! cannot tell 'A' from another column
ALTER TABLE db.s ADD COLUMN Z INT;
--! cannot tell 'Z' from another column
BEGIN;
ALTER TABLE db.s ADD COLUMN Z INT;
--! cannot tell 'Z' from another column
COMMIT;
FROM db.s;
--> 1
