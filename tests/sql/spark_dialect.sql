-- What Spark cannot be asked: tests/interop/spark_dialect compares the rest with it.
CREATE NAMESPACE db;
CREATE TABLE db.odd (u UUID, t TIME, f FIXED(2), local TIMESTAMP, "two words" INT) PARTITIONED BY ("two words");
INSERT INTO db.odd VALUES ('00000000-0000-0000-0000-00000000000a', '10:00', X'4142', '2024-01-01 10:00', 1);
CREATE VIEW db.own AS SELECT [10, 20][1] AS first, concat(NULL, 'x') AS joined;
CREATE TEMPORARY VIEW sums AS SELECT sum(i) AS total FROM range(4) r(i);
SET dialect = 'sprak';
--! there is no dialect 'sprak'
SET dialect = 'spark';
SELECT upper(u), t, string(f), typeof(local), `two words` FROM db.odd;
--> 00000000-0000-0000-0000-00000000000A|10:00:00|AB|timestamp_ntz|1
SELECT hour(t) FROM db.odd;
--! hour does not take (TIME)
UPDATE db.odd SET u = replace(u, 'a', 'b'), t = '11:00:00';
SELECT u, CAST(t AS STRING) FROM db.odd;
--> 00000000-0000-0000-0000-00000000000b|11:00:00
SHOW CREATE TABLE db.odd;
--~ local TIMESTAMP_NTZ
--~ PARTITIONED BY (`two words`)

-- A view keeps the meaning that it was made with.
SELECT * FROM db.own, sums;
--> 10|x|6
CREATE VIEW db.theirs AS SELECT array(10, 20)[1] AS second, concat(NULL, "x") AS joined;
CREATE TEMPORARY VIEW waits AS SELECT INTERVAL 36 HOURS AS wait;
SELECT wait * 2 FROM waits;
--> INTERVAL '3 00:00:00' DAY TO SECOND
SET dialect = nunatak;
FROM db.theirs, waits;
--> 20|NULL|INTERVAL '36' HOUR
SHOW CREATE TABLE db.theirs;
--~ AS /* in the dialect spark */ SELECT array(10, 20)[1]
SET dialect = spark;

-- A stored view sees nothing of the session.
DECLARE secret = 1;
CREATE VIEW db.leaky AS SELECT secret;
--! there is no column 'secret'
CREATE VIEW db.leaky AS SELECT * FROM text.`${folder}/lake/catalog.db`;
--! a stored view cannot use

-- Filters still reach the scans.
CREATE TABLE db.days (id BIGINT, day DATE, ts TIMESTAMP, s STRING) USING iceberg PARTITIONED BY (day);
INSERT INTO db.days SELECT id, date_add(DATE '2024-01-01', int(id)), timestamp_seconds(id * 86400), 'row ' || id FROM range(4);
EXPLAIN SELECT * FROM db.days WHERE day >= '2024-01-04';
--~ by partition: 3 of 4
EXPLAIN SELECT * FROM db.days WHERE day = date_sub('2024-01-03', 1) OR id IN (0, '2');
--~ files: 1 of 4
EXPLAIN SELECT * FROM db.days WHERE ts BETWEEN '1970-01-02' AND DATE '1970-01-02' AND s LIKE 'row%';
--~ files: 3 of 4
CALL system.rewrite_data_files(table => "db.days", where => 'day = "2024-01-01"');
--~ 0
SELECT count(*) FROM db.days TIMESTAMP AS OF '2999-01-01' d WHERE d._file LIKE '%day=2024-01-02%';
--> 1
INSERT INTO db.days REPLACE WHERE day < '2024-01-03' VALUES (9, DATE '2024-01-01', NULL, 'new');
--# 1 row inserted, 2 rows deleted

-- What is missing is named.
SELECT xpath('', ''), 1 + sentences('');
--! line 1, column 8: the Spark dialect has no function xpath, nor sentences
SELECT uppr('a');
--! did you mean 'upper'?
SELECT rand(7);
--! rand with a seed
SELECT * FROM db.days TABLESAMPLE (1 PERCENT);
--! column 23: TABLESAMPLE is not supported
SELECT id, count(*) FROM db.days GROUP BY day;
--! the column 'id' must be in GROUP BY
SET spark.sql.ansi.enabled = false;
--! any value but true for spark.sql.ansi.enabled
SET spark.sql.legacy.sizeOfNull = true;
--! which may change what statements mean
SET spark.sql.adaptive.enabled = false;
CACHE TABLE db.nothing;
--! there is no table
CACHE TABLE kept AS SELECT 1 AS one;
SELECT one FROM kept;
--> 1
CREATE TEMPORARY FUNCTION forever(n INT) RETURN forever(n);
--! functions nest past the limit
SELECT forever(1);
--! no function forever
CREATE TEMPORARY FUNCTION shout(s STRING, times INT DEFAULT 2) RETURNS STRING RETURN s || repeat('!', times);
CREATE TEMPORARY FUNCTION last_before(limit_id BIGINT) RETURN SELECT max(id) FROM db.days WHERE id < limit_id;
SELECT shout(s), shout(id, 1), last_before(id) FROM db.days WHERE id = 3;
--> row 3!!|3!|2

-- A filter guards what follows it.
SELECT * FROM (SELECT int(s) AS n FROM VALUES ('x'), ('12') t(s) WHERE s RLIKE '^[0-9]+$') WHERE n > 5;
--> 12
CREATE TEMPORARY FUNCTION plus(x INT) RETURN transform(array(1, 2), y -> y + x);
SELECT transform(array(0), a -> transform(array(10), z -> plus(z)));
--> [[[11,12]]]
CREATE TABLE db.hours (n DEC(5, 2), h INT) PARTITIONED BY (h);
INSERT INTO db.hours PARTITION (h = '03') VALUES (1);
SELECT * FROM db.hours;
--> 1.00|3
CREATE TEMPORARY VIEW pinned AS SELECT * FROM db.hours;
ALTER TABLE db.hours ADD COLUMN more INT;
SELECT * FROM pinned;
--> 1.00|3
SELECT system.hours(DATE '2024-01-01');
--! system.hours does not take (DATE)
