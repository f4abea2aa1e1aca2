--* nunatak ; spark
SET dialect = '${each}';
CREATE TABLE t AS SELECT 'old' AS x;
BEGIN;
CREATE TABLE fresh AS SELECT 'new' AS x;
ALTER TABLE t RENAME TO backup;
SELECT * FROM t;
--! there is no table
CREATE TABLE t (x STRING);
--! Create it under another name
ALTER TABLE fresh RENAME TO backup;
--! is taken
ALTER TABLE fresh RENAME TO t;
INSERT INTO backup VALUES ('late');
CREATE VIEW draft AS SELECT x FROM t;
CREATE TABLE draft (x INT);
--! the view default.draft already exists
CREATE VIEW t AS SELECT 1 AS x;
--! the table default.t already exists
ALTER VIEW draft RENAME TO v;
ALTER VIEW v SET TBLPROPERTIES ('a' = 'b');
SELECT * FROM v;
--> new
SELECT table_name, column_name FROM information_schema.columns;
--> backup|x
--> t|x
--> v|x
--@ other
SET dialect = '${each}';
SHOW TABLES;
--> default|t|false
SHOW VIEWS;
INSERT INTO t VALUES ('meanwhile');
--@ first
COMMIT;
--@ other
SELECT * FROM v;
--> new
SELECT * FROM backup;
--> old
--> late
--> meanwhile
SHOW TBLPROPERTIES v ('a');
--> a|b

-- All or none.
--@ first
BEGIN;
INSERT INTO t VALUES ('lost');
CREATE OR REPLACE VIEW v AS SELECT 'lost' AS x;
ALTER TABLE backup RENAME TO taken;
--@ other
CREATE TABLE taken (id INT);
--@ first
COMMIT;
--! is taken
SELECT * FROM v;
--> new
BEGIN;
ALTER TABLE backup RENAME TO gone;
CREATE OR REPLACE VIEW v AS SELECT 'lost' AS x;
--@ other
ALTER VIEW v AS SELECT 'theirs' AS x;
--@ first
COMMIT;
--! another commit has changed default.v
BEGIN;
ALTER TABLE backup RENAME TO gone;
ROLLBACK;
SELECT count(*) FROM backup;
--> 3

-- A rename is of the version that was seen.
CREATE TABLE seen AS SELECT 1 AS v;
BEGIN;
CREATE TABLE next AS SELECT v * 10 AS v FROM seen;
ALTER TABLE seen RENAME TO old;
ALTER TABLE next RENAME TO seen;
--@ other
INSERT INTO seen VALUES (2);
--@ first
COMMIT;
--! another commit has changed default.seen
BEGIN;
ALTER TABLE seen RENAME TO trash;
--@ other
ALTER TABLE seen RENAME TO kept;
CREATE TABLE seen AS SELECT 999 AS v;
--@ first
COMMIT;
--! another commit has changed default.seen
CREATE TEMPORARY TABLE seen AS SELECT 5 AS v;
CREATE VIEW unclear AS SELECT v FROM seen;
--! is temporary, which a stored view cannot read
DROP TABLE seen;
DROP TABLE seen;
DROP TABLE kept;

-- Two tables change places.
BEGIN;
ALTER TABLE t RENAME TO spare;
ALTER TABLE backup RENAME TO t;
ALTER TABLE spare RENAME TO backup;
SELECT count(*) FROM t;
--> 3
COMMIT;
SELECT * FROM backup;
--> new
