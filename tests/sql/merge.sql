--* 'format-version' = 2 ; 'format-version' = 1 ; 'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read', 'write.merge.mode' = 'merge-on-read' ; 'format-version' = 3, 'write.format.default' = 'orc' ; 'format-version' = 3, 'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read', 'write.merge.mode' = 'merge-on-read', 'write.format.default' = 'avro'
CREATE NAMESPACE lake.db;
CREATE TABLE lake.db.customers (customer_id BIGINT, email STRING, created_date DATE, status STRING)
USING ICEBERG TBLPROPERTIES (${each});
INSERT INTO lake.db.customers VALUES (101, 'a@example.com', DATE '2024-01-01', 'ACTIVE');
CREATE TABLE lake.db.updates USING ICEBERG AS SELECT * FROM VALUES
  (101, 'a@example.com', DATE '2024-01-01', 'INACTIVE'),
  (202, 'b@example.com', DATE '2024-02-01', 'INACTIVE') AS v(customer_id, email, created_date, status);
MERGE INTO lake.db.customers AS tgt USING lake.db.updates AS src ON tgt.customer_id = src.customer_id
WHEN MATCHED AND src.status = 'INACTIVE' THEN DELETE
WHEN NOT MATCHED THEN INSERT (customer_id, email, created_date, status)
  VALUES (src.customer_id, src.email, src.created_date, src.status);
--# 1 row inserted, 1 row deleted
SELECT customer_id FROM lake.db.customers;
--> 202
SELECT count(*) FROM lake.db.customers.history;
--> 2
SELECT snapshot_id FROM db.customers.snapshots WHERE parent_id IS NULL;
--= first
SELECT customer_id FROM db.customers VERSION AS OF ${first};
--> 101

-- Every kind of clause. The first that applies wins.
USE db;
CREATE TABLE t (id INT NOT NULL, part STRING, n BIGINT) PARTITIONED BY (part) TBLPROPERTIES (${each});
INSERT INTO t VALUES (1, 'a', 10), (2, 'a', 20), (3, 'b', 30), (4, 'b', 40), (5, 'c', NULL), (6, 'c', 60);
CREATE TABLE s AS FROM (VALUES (1, 'x', 1), (2, 'x', 2), (3, 'x', 3), (7, 'x', 7), (8, 'x', 8), (9, 'x', 9)) v(id, part, n);
MERGE INTO t USING s ON t.id = s.id
WHEN MATCHED AND s.n = 1 THEN UPDATE SET *
WHEN NOT MATCHED AND n = 7 THEN INSERT *
WHEN MATCHED AND s.n <= 2 THEN UPDATE SET t.n = CASE WHEN t.n > 0 THEN t.n + s.n ELSE 0 END
WHEN NOT MATCHED BY TARGET AND n < 9 THEN INSERT (n, id) VALUES (n * 10, id)
WHEN NOT MATCHED BY SOURCE AND n = 40 THEN DELETE
WHEN NOT MATCHED BY SOURCE AND n IS NULL THEN UPDATE SET n = -id;
--# 2 rows inserted, 3 rows updated, 1 row deleted
FROM t;
--> 1|x|1
--> 2|a|22
--> 3|b|30
--> 5|c|-5
--> 6|c|60
--> 7|x|7
--> 8|NULL|80

-- A row that two source rows match is an error, even if only one would change it.
MERGE INTO t USING (VALUES (1, 1), (1, 2), (50, 0)) s(id, n) ON t.id = s.id
WHEN MATCHED AND s.n = 2 THEN UPDATE SET n = 0 WHEN NOT MATCHED THEN INSERT (id) VALUES (id);
--! matches more than one row
SELECT count(*), sum(n) FROM t;
--> 7|195
MERGE INTO t USING (VALUES (1), (1), (50)) s(id) ON t.id = s.id WHEN NOT MATCHED THEN INSERT (id) VALUES (id);
--# 1 row inserted
MERGE INTO t USING (VALUES (50), (50)) s(id) ON t.id = s.id WHEN MATCHED THEN DELETE;
--# 1 row deleted

-- Null keys match only under <=>.
MERGE INTO t USING (SELECT NULL::STRING AS part) s ON t.part = s.part WHEN MATCHED THEN DELETE;
--# No rows changed
WITH wanted AS (SELECT NULL::STRING AS part)
MERGE INTO db.t USING wanted ON db.t.part <=> wanted.part WHEN MATCHED THEN UPDATE SET db.t.part = 'z';
--# 1 row updated

-- The table as its own source, and subqueries in clauses.
MERGE INTO t a USING t b ON a.id = b.id + 1
WHEN MATCHED AND b.n IN (SELECT n FROM s) THEN UPDATE SET n = (SELECT max(id) FROM t) + b.n;
SELECT id, n FROM t WHERE id IN (2, 8);
--> 2|9
--> 8|15

-- A value is converted only for the rows that get it.
MERGE INTO t USING (VALUES (1, 'oops'), (2, '5')) s(id, text) ON t.id = s.id
WHEN MATCHED AND s.id = 1 THEN DO NOTHING WHEN MATCHED THEN UPDATE SET n = text;
--# 1 row updated
MERGE INTO t USING s ON t.id = s.id WHEN NOT MATCHED THEN INSERT (n) VALUES (1);
--! column 'id'
MERGE INTO t USING s ON t.id = s.id WHEN NOT MATCHED THEN INSERT (id) VALUES (t.id);
--! line 1, column 79
MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN UPDATE SET n = n;
--! Ambiguous
MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN DELETE WHEN MATCHED AND s.n = 1 THEN DELETE;
--! never reached
MERGE INTO t USING (SELECT 1 AS id) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET *;
--! one column 'part'

-- An empty source, and a branch.
ALTER TABLE t CREATE BRANCH audit;
MERGE INTO t.branch_audit t USING (FROM s WHERE false) s ON t.id = s.id
WHEN NOT MATCHED THEN INSERT * WHEN NOT MATCHED BY SOURCE AND id > 1 THEN DELETE;
--# 6 rows deleted
SELECT (SELECT count(*) FROM t), (SELECT count(*) FROM t VERSION AS OF 'audit');
--> 7|1

-- A clause sees only the rows of its own kind: in a window, a call that gives rows, or a cast.
CREATE TABLE kinds TBLPROPERTIES (${each}) AS SELECT range AS id, 0::long AS n FROM range(2);
MERGE INTO kinds USING range(4) s(id) ON kinds.id = s.id
WHEN MATCHED THEN UPDATE SET n = count(*) OVER ()
WHEN NOT MATCHED THEN INSERT VALUES (id, row_number() OVER (ORDER BY id));
SELECT list(n ORDER BY id)::string FROM kinds;
--> [2, 2, 1, 2]
MERGE INTO kinds USING range(3, 5) s(id) ON kinds.id = s.id
WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (id, unnest([7, 8]));
MERGE INTO kinds USING (VALUES (0, '5', 'no'), (9, 'no', '6')) s(id, old, new) ON kinds.id = s.id
WHEN MATCHED AND old::int > 0 THEN UPDATE SET n = old::int
WHEN NOT MATCHED AND new::int > 0 THEN INSERT VALUES (id, new::int);
SELECT list(n ORDER BY id, n)::string FROM kinds;
--> [5, 2, 1, 7, 8, 6]

-- Each join sees the same random source, so each of its rows is either an update or an insert.
CREATE TABLE big TBLPROPERTIES (${each}) AS SELECT range * 2 AS id, 0 AS n FROM range(5000);
MERGE INTO big USING (SELECT range AS id, 1 AS n FROM range(10000) ORDER BY random() LIMIT 3000) s
ON big.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
SELECT sum(n), count(*) = count(DISTINCT id) FROM big;
--> 3000|true
