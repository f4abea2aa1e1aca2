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
SELECT s.a FROM nested_view;
--> 1

-- No part of a value is dropped on its way into a column.
CREATE TABLE times (d DATE, ts TIMESTAMP, z TIMESTAMPTZ, ns TIMESTAMPTZ_NS, n BIGINT)
  TBLPROPERTIES ('format-version' = '3');
INSERT INTO times (d) VALUES ('2024-01-01 garbage');
--! garbage
INSERT INTO times (ts) VALUES ('2024-01-01 10:00:00+05:00');
--! +05:00
INSERT INTO times (n) VALUES (9007199254740993.5);
--! 9007199254740993.5
INSERT INTO times (z, ns) VALUES (TIMESTAMP '2024-01-01 10:00:00+05:00', TIMESTAMPTZ '2024-01-01 10:00:00+05');
SELECT hour(z::TIMESTAMP), hour(ns) FROM times;
--> 5|5
ALTER TABLE times ADD PARTITION FIELD day(ts);
ALTER TABLE times ADD PARTITION FIELD hour(ts);
DESCRIBE EXTENDED times;
--~ hour(ts)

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
