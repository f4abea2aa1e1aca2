--* nunatak ; spark
SET dialect = '${each}';
CREATE TABLE t (id INT, n INT, kept STRING, s STRUCT<x: INT>);
INSERT INTO t VALUES (1, 1, 'k', named_struct('x', 1)), (9, 9, 'k', NULL);
CREATE TEMPORARY VIEW s AS SELECT id, 5000000000 AS n, named_struct('x', 2, 'y', 'z') AS s, 'a' AS a, 'b' AS b
FROM (VALUES (1), (2)) AS v(id);

EXPLAIN MERGE WITH SCHEMA EVOLUTION INTO t USING s src ON t.id = src.id WHEN MATCHED THEN UPDATE SET *;
--~ ICEBERG
BEGIN;
MERGE WITH SCHEMA EVOLUTION INTO t USING s src ON t.id = 1 WHEN MATCHED THEN UPDATE SET *;
--! more than one
COMMIT;
MERGE WITH SCHEMA EVOLUTION INTO t USING s src ON t.id = src.id WHEN MATCHED THEN UPDATE SET a = 'x';
--! there is no column 'a'
ALTER TABLE t CREATE BRANCH b;
MERGE WITH SCHEMA EVOLUTION INTO default.t.branch_b t USING s src ON t.id = src.id WHEN MATCHED THEN UPDATE SET *;
--! cannot change the table's columns
SELECT * FROM t WHERE id = 9;
--> 9|9|k|NULL

MERGE WITH SCHEMA EVOLUTION INTO t USING s src ON t.id = src.id WHEN MATCHED THEN UPDATE SET a = src.a;
SELECT * FROM t WHERE id = 9;
--> 9|9|k|NULL|NULL
MERGE WITH SCHEMA EVOLUTION INTO t USING s src ON t.id = src.id
WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
--# 1 row inserted, 1 row updated
SELECT id, n, kept, s.y, a, b FROM t;
--> 1|5000000000|k|z|a|b
--> 2|5000000000|NULL|z|a|b
--> 9|9|k|NULL|NULL|NULL

MERGE WITH SCHEMA EVOLUTION INTO t USING (SELECT 1 AS id, named_struct('x', 3) AS s) src ON t.id = src.id
WHEN MATCHED THEN UPDATE SET *;
--! lacks the field 'y'
CREATE TABLE fixed (id INT) TBLPROPERTIES ('write.spark.auto-schema-evolution.enabled' = 'false');
MERGE WITH SCHEMA EVOLUTION INTO fixed USING s src ON fixed.id = src.id WHEN NOT MATCHED THEN INSERT *;
SELECT * FROM fixed;
--> 1
--> 2
