CREATE NAMESPACE db;
USE db;
CREATE TABLE t AS SELECT range::INT AS id, range % 2 AS odd FROM range(4);
CREATE VIEW everything AS SELECT * FROM t;
CREATE VIEW totals (parity COMMENT 'zero or one', total) COMMENT 'sums' AS
  SELECT odd, sum(id) /* kept */ FROM everything GROUP BY 1;
CREATE NAMESPACE elsewhere;
USE elsewhere;
-- A view's names are read where it was made, and not among its reader's.
WITH t AS (SELECT 9), everything AS (SELECT 9) SELECT * FROM db.totals;
--> 0|2
--> 1|4
SHOW VIEWS IN db;
--> db|everything|false
--> db|totals|false
SHOW TABLES IN db;
--> db|t|false
SHOW CREATE TABLE db.totals;
--~ parity COMMENT 'zero or one'
--~ COMMENT 'sums'
--~ AS SELECT odd, sum(id) /* kept */ FROM everything GROUP BY 1
EXPLAIN FROM db.everything WHERE id > 100;
--~ files: 1 of 1

-- Its columns stay, or it fails, whatever becomes of the table's.
ALTER TABLE db.t ADD COLUMN extra INT FIRST;
FROM db.everything WHERE id = 3;
--> 3|1
ALTER TABLE db.t DROP COLUMN odd;
FROM db.totals;
--! view db.everything: its query no longer gives the column 'odd'
CREATE OR REPLACE VIEW db.everything AS SELECT id, 0 AS odd FROM db.t;
FROM db.totals;
--> 0|6
DESCRIBE EXTENDED db.everything;
--~ Version|2
ALTER VIEW db.everything AS SELECT parity AS id, total AS odd FROM db.totals;
--! refers to itself

CREATE TABLE db.totals (id INT);
--! the view db.totals already exists
CREATE VIEW db.t AS SELECT 1 AS one;
--! the table db.t already exists
CREATE VIEW db.totals AS SELECT 1 AS one;
--! already exists
INSERT INTO db.totals VALUES (1, 1);
--! cannot be changed
DROP TABLE db.totals;
--! is not a table
FROM db.totals VERSION AS OF 1;
--! AS OF
ALTER VIEW db.totals SET TBLPROPERTIES ('a' = 'b');
ALTER VIEW db.totals RENAME TO elsewhere.sums;
SHOW TBLPROPERTIES sums ('a');
--> a|b
DROP VIEW sums;
DROP VIEW IF EXISTS sums;

CREATE TEMP VIEW few (n) AS SELECT id FROM db.t WHERE id < 2;
SELECT sum(n) FROM FEW;
--> 1
CREATE VIEW lasting AS FROM few;
--! no table
--@ other
FROM few;
--! no table

-- Both catalogs have the name `lake`, and each view reads its own.
ATTACH '${folder}/twin' AS twin (name = 'lake');
CREATE NAMESPACE twin.db;
USE twin.db;
CREATE TABLE one AS SELECT 'twin' AS home;
CREATE VIEW same AS FROM one;
USE lake.db;
CREATE TABLE one AS SELECT 'lake' AS home;
CREATE VIEW same AS FROM one UNION ALL FROM twin.db.same;
FROM same;
--> lake
--> twin

-- Only a query runs as a view's text.
CREATE VIEW setting AS SET GLOBAL TimeZone = 'Asia/Tokyo';
--! expected a query
SELECT hour(TIMESTAMPTZ '2024-01-01 00:00:00+00');
--> 0
