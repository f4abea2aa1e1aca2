--* nunatak ; spark
SET dialect = '${each}';
CREATE TABLE t AS SELECT 1 AS id;
CREATE TEMPORARY TABLE T AS SELECT id + 1 AS id FROM t;
--# Created temporary table t: 1 row inserted
INSERT INTO t VALUES (3), (4);
UPDATE t SET id = 30 WHERE id = 3;
DELETE FROM t WHERE id = 4;
SELECT * FROM t;
--> 2
--> 30
SELECT * FROM default.t;
--> 1
SHOW TABLES;
--> default|t|false
--> |t|true
CREATE OR REPLACE TABLE t AS SELECT 0 AS id;
--! is a temporary table
CREATE TEMPORARY VIEW t AS SELECT 1;
--! the temporary table 't' already exists
CREATE TEMPORARY TABLE d.x (id INT);
--! has no namespace
CREATE TEMPORARY TABLE x (id INT) LOCATION '${folder}/x';
--! has no LOCATION
CALL system.expire_snapshots('t');
--! takes no maintenance

-- A stored view never sees it.
CREATE VIEW v AS SELECT * FROM t;
--! is temporary, which a stored view cannot read
CREATE VIEW v AS SELECT * FROM default.t;
SELECT * FROM v;
--> 1
--@ other
SELECT * FROM t;
--> 1
--@ first

BEGIN;
CREATE TEMP TABLE work AS SELECT id FROM t;
INSERT INTO default.t SELECT * FROM work;
ROLLBACK;
SELECT * FROM work;
--! there is no table
BEGIN;
CREATE TEMP TABLE work PARTITIONED BY (id) AS SELECT id FROM t;
INSERT INTO default.t SELECT * FROM work;
COMMIT;
SELECT count(*) FROM work JOIN default.t USING (id);
--> 2

ALTER TABLE work RENAME TO Done;
SELECT count(*) FROM done;
--> 2
DROP TABLE t PURGE;
--# Dropped temporary table t
SELECT count(*) FROM t;
--> 3
