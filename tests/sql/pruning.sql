CREATE TABLE t (id BIGINT, part INT, name STRING, loc STRUCT<x: INT>) PARTITIONED BY (part);
INSERT INTO t SELECT range, range // 1000, 'n' || range // 1000, {'x': range // 1000} FROM range(10000);
EXPLAIN SELECT * FROM t WHERE part IN (1, 5);
--~ by partition: 8 of 10
EXPLAIN SELECT * FROM t WHERE id < 5 OR name LIKE 'n7%' OR loc.x = 3;
--~ files: 7 of 10
EXPLAIN DELETE FROM t WHERE id BETWEEN 0 AND 1500.5;
--~ files: 8 of 10
EXPLAIN ANALYZE SELECT sum(id) FROM t WHERE part = 2;
--~ by partition: 9 of 10
--~ Total Time
SELECT count(*) FROM t;
--> 10000

-- Scans of one table that differ only in what they skip stay apart.
WITH v AS NOT MATERIALIZED (SELECT * FROM t)
SELECT (SELECT sum(part) FROM v WHERE id = 1000 OR part = 2), (SELECT sum(part) FROM v WHERE id = 3000 OR part = 4);
--> 2001|4003
SELECT count(*) FROM t WHERE NOT (part = 1 AND id % 2 = 0);
--> 9500
SELECT count(*) FROM t WHERE name COLLATE nocase = 'N1' AND id::DOUBLE > 1.5 AND part::BOOLEAN;
--> 1000
SELECT id FROM t ORDER BY id DESC LIMIT 1;
--> 9999
