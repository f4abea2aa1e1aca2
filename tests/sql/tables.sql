CREATE TABLE db.t (id INT);
--! CREATE NAMESPACE makes one
CREATE NAMESPACE db COMMENT 'things' WITH PROPERTIES (owner = 'ops');
CREATE SCHEMA IF NOT EXISTS db;
CREATE DATABASE db;
--! already exists
ALTER NAMESPACE db UNSET PROPERTIES ('comment');
DESCRIBE NAMESPACE db;
--> Catalog Name|lake
--> Namespace Name|db
--> owner|ops
CREATE TABLE db.t (
  id BIGINT NOT NULL COMMENT 'it''s the key',
  ts TIMESTAMP,
  tags ARRAY<STRUCT<k: STRING>>,
  n INT DEFAULT 1 + 1)
USING iceberg PARTITIONED BY (days(ts), bucket(4, id) AS shard, region STRING) ORDERED BY (ts DESC) IDENTIFIER FIELDS (id)
COMMENT 'events' LOCATION '${folder}/elsewhere' TBLPROPERTIES ('format-version' = '3', write.format.default = 'orc');
DESCRIBE db.t;
--> id|BIGINT|it's the key
--> ts|TIMESTAMP|NULL
--> tags|ARRAY<STRUCT<k: STRING>>|NULL
--> n|INT|NULL
--> region|STRING|NULL
--> ||
--> # Partitioning||
--> Part 0|day(ts)|
--> Part 1|bucket(4, id)|
--> Part 2|region|
SHOW CREATE TABLE db.t;
--~ id BIGINT NOT NULL COMMENT 'it''s the key',
--~ n INT DEFAULT 2,
--~ PARTITIONED BY (day(ts), bucket(4, id) AS shard, region)
--~ ORDERED BY (ts DESC)
--~ IDENTIFIER FIELDS (id)
--~ LOCATION 'file://${folder}/elsewhere'
--~ COMMENT 'events'
--~ 'write.format.default' = 'orc'
CREATE TABLE db.t (id INT);
--! already exists
CREATE TABLE IF NOT EXISTS db.t AS SELECT 1 AS id;
--# db.t exists already
CREATE TABLE db.u (id INT DEFAULT 1);
--! format-version 3
CREATE TABLE db.u (ts TIMESTAMP DEFAULT now()) TBLPROPERTIES ('format-version' = 3);
--! must be a constant
CREATE TABLE db.u (id INT PRIMARY KEY);
--! IDENTIFIER FIELDS
CREATE TABLE db.u (id INTT);
--! line 1, column 23: unknown type 'INTT'; did you mean 'int'?

-- Columns.
INSERT INTO db.t (id) VALUES (1);
ALTER TABLE db.t ADD COLUMNS (colour STRING NOT NULL DEFAULT 'red' AFTER id, tags.element.v INT FIRST);
ALTER TABLE db.t ALTER COLUMN colour SET DEFAULT 'blue';
ALTER TABLE db.t ALTER COLUMN n TYPE BIGINT COMMENT 'wide' FIRST;
ALTER TABLE db.t RENAME COLUMN tags.element.k TO name;
ALTER TABLE db.t ALTER COLUMN colour DROP NOT NULL;
INSERT INTO db.t (id, tags) VALUES (2, [{'name': 'a', 'v': 1}]);
SELECT * EXCLUDE (ts, region) FROM db.t;
--> 2|1|red|NULL
--> 2|2|blue|[{"v":1,"name":"a"}]
ALTER TABLE db.t ALTER COLUMN n TYPE INT;
--! long
ALTER TABLE db.t ALTER COLUMN n SET NOT NULL;
--! null
ALTER TABLE db.t DROP COLUMN IF EXISTS tags, absent;
ALTER TABLE db.t DROP COLUMNS (n, absent);
--! absent
SHOW COLUMNS IN db.t;
--> n
--> id
--> colour
--> ts
--> region

-- Layout.
ALTER TABLE db.t REPLACE PARTITION FIELD ts_day WITH hour(ts) AS at_hour;
ALTER TABLE db.t DROP PARTITION FIELD bucket(4, id);
ALTER TABLE db.t DROP PARTITION FIELD region;
ALTER TABLE db.t ADD PARTITION FIELD truncate(2, colour);
ALTER TABLE db.t DROP PARTITION FIELD shard;
--! no partition field 'shard'
ALTER TABLE db.t WRITE DISTRIBUTED BY PARTITION LOCALLY ORDERED BY colour ASC NULLS LAST, id;
ALTER TABLE db.t DROP IDENTIFIER FIELDS id;
ALTER TABLE db.t UNSET TBLPROPERTIES IF EXISTS ('comment');
SHOW CREATE TABLE db.t;
--~ PARTITIONED BY (hour(ts) AS at_hour, truncate(2, colour) AS colour_trunc_2)
--~ ORDERED BY (colour NULLS LAST, id)
--~ 'write.distribution-mode' = 'hash'
ALTER TABLE db.t WRITE UNORDERED;
ALTER TABLE db.t SET IDENTIFIER FIELDS id;
SHOW TBLPROPERTIES db.t ('write.distribution-mode');
--> write.distribution-mode|none

-- Replacing is one commit, and keeps the history.
CREATE OR REPLACE TABLE db.t AS SELECT id, error('late') AS e FROM db.t;
--! late
CREATE OR REPLACE TABLE db.t PARTITIONED BY (id) AS SELECT id, id * 2 AS twice FROM db.t;
SELECT *, (SELECT count(*) FROM db.t.snapshots) FROM db.t;
--> 1|2|3
--> 2|4|3
REPLACE TABLE db.u AS SELECT 1 AS id;
--! no table
CREATE TABLE db.u AS SELECT range AS id, if(range = 99999, error('late'), 1) AS e FROM range(100000);
--! late
ALTER TABLE db.t RENAME TO renamed;
SHOW TABLES IN db;
--> db|renamed|false
SHOW TABLES IN lake.db LIKE 'x*|y';
DROP NAMESPACE db;
--! not empty
DROP TABLE db.t;
--! no table
DROP TABLE IF EXISTS db.t;
CREATE NAMESPACE db.inner;
CREATE VIEW db.inner.v AS SELECT 1 AS one;
SHOW NAMESPACES IN db;
--> db.inner
DROP NAMESPACE db CASCADE;
SHOW NAMESPACES;
