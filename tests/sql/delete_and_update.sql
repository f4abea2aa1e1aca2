--* 'format-version' = 2 ; 'format-version' = 1 ; 'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read', 'write.merge.mode' = 'merge-on-read' ; 'format-version' = 3, 'write.format.default' = 'orc' ; 'format-version' = 3, 'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read', 'write.merge.mode' = 'merge-on-read', 'write.format.default' = 'avro'
CREATE TABLE t (id INT NOT NULL, day DATE, price DECIMAL(6, 2), loc STRUCT<x: DOUBLE, y: DOUBLE>)
PARTITIONED BY (month(day)) TBLPROPERTIES (${each});
INSERT INTO t SELECT range, DATE '2024-01-01' + range::INT * 10, range, named_struct('x', range, 'y', 0) FROM range(10);
CREATE TABLE gone AS SELECT * FROM (VALUES (4), (4), (NULL)) v(id);

-- A whole partition goes without any file being written.
DELETE FROM t WHERE day < '2024-02-01';
--# 4 rows deleted
SELECT operation, summary['added-data-files'], summary['added-delete-files'] FROM t.snapshots WHERE parent_id IS NOT NULL;
--> delete|NULL|NULL
DELETE FROM t WHERE id NOT IN (SELECT id FROM gone);
--# No rows changed
DELETE FROM t AS a WHERE EXISTS (SELECT 1 FROM gone WHERE id = a.id - 1);
--# 1 row deleted
DELETE FROM t USING gone WHERE t.id = gone.id;
--# 1 row deleted
DELETE FROM t WHERE id % 100 = (SELECT max(id) FROM t);
--# 1 row deleted
DELETE FROM t WHERE id = NULL OR NOT (id <> 6.5);
--# No rows changed
DELETE FROM t WHERE id = 6 LIMIT 1;
--! line 1, column 28
SELECT id FROM t;
--> 6
--> 7
--> 8

-- Every value is computed from the old row.
UPDATE t SET price = price * 1.115, loc.y = price, day = day + 100 WHERE id >= 7;
--# 2 rows updated
FROM t;
--> 6|2024-03-01|6.00|{"x":6.0,"y":0.0}
--> 7|2024-06-19|7.81|{"x":7.0,"y":7.0}
--> 8|2024-06-29|8.92|{"x":8.0,"y":8.0}
SELECT id FROM t WHERE day >= '2024-06-01';
--> 7
--> 8
UPDATE t a SET a.loc = NULL, price = (SELECT count(*) FROM t b WHERE b.id < a.id);
UPDATE t SET loc.x = 1 FROM gone WHERE t.id = gone.id + 2 AND gone._pos = 0;
SELECT id, price, loc FROM t;
--> 6|0.00|{"x":1.0,"y":null}
--> 7|1.00|NULL
--> 8|2.00|NULL

UPDATE t SET price = 1 FROM gone WHERE t.id = gone.id + 2;
--! more than one row
UPDATE t SET id = NULL WHERE id = 8;
--! column 'id': it is required
UPDATE t SET price = id * 1300;
--! column 'price'
UPDATE t SET id = id / 2;
--! '3.5' does not fit
UPDATE t SET loc = NULL, loc.x = 1;
--! set twice
UPDATE t SET prise = 1;
--! line 1, column 14
--! did you mean 'price'
UPDATE t.history SET id = 1;
--! cannot be changed
SELECT sum(id), sum(price) FROM t;
--> 21|3.00

ALTER TABLE t CREATE BRANCH b;
UPDATE t.branch_b SET id = id + 10;
DELETE FROM t.branch_b WHERE id = 16;
DELETE FROM t.branch_c;
--! no branch or tag 'c'
TRUNCATE TABLE t;
--# 3 rows deleted
SELECT count(*) FROM t;
--> 0
SELECT id FROM t.branch_b;
--> 17
--> 18
