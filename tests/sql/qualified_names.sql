--* nunatak ; spark
SET dialect = '${each}';
CREATE NAMESPACE d;
CREATE NAMESPACE e;
CREATE TABLE d.t AS SELECT 1 AS id, 'd' AS side;
CREATE TABLE e.t AS SELECT * FROM (VALUES (1, 'e'), (2, 'f')) AS v(id, side);

SELECT d.t.side, e.t.side FROM d.t JOIN e.t ON d.t.id = e.t.id;
--> d|e
SELECT * FROM d.t JOIN e.t USING (id);
--> 1|d|e
SELECT e.t.* FROM d.t, e.t WHERE d.t.id < e.t.id;
--> 2|f
SELECT side FROM e.t WHERE EXISTS (SELECT 1 FROM d.t WHERE d.t.id = e.t.id);
--> e
SELECT lake.d.t.side, x.side FROM d.t JOIN e.t AS x ON lake.d.t.id = x.id;
--> d|e
WITH t AS (SELECT 5 AS n) SELECT d.t.id, n FROM d.t, t;
--> 1|5
USE d;
SELECT d.t.side FROM t;
--> d
UPDATE d.t SET side = 'met' WHERE EXISTS (SELECT 1 FROM e.t WHERE e.t.id = d.t.id + 5);
--# No rows changed
DELETE FROM e.t WHERE EXISTS (SELECT 1 FROM d.t WHERE d.t.id = e.t.id);
--# 1 row deleted
MERGE INTO d.t AS x USING e.t ON x.id = t.id WHEN NOT MATCHED THEN INSERT *;
--# 1 row inserted
MERGE INTO d.t USING e.t AS s ON d.t.id = s.id WHEN MATCHED THEN UPDATE SET side = d.t.side || s.side;
--# 1 row updated

-- Words that are also constructors.
WITH map(a, b) AS (VALUES (1, 2)), nvl(c) AS (VALUES (3)), named_struct(d, e) AS (VALUES (4, 5))
SELECT a, c, e, nvl(NULL, b) AS n FROM map, nvl, named_struct;
--> 1|3|5|2
SELECT map.a, nvl.c FROM (VALUES (1, 2)) AS map(a, b), (VALUES (3)) nvl(c);
--> 1|3

CREATE TABLE e.u (n DECIMAL(5, 2) NOT NULL COMMENT 'why');
CREATE VIEW e.v AS SELECT id FROM d.t;
CREATE NAMESPACE x.y;
SELECT * FROM information_schema.schemata;
--> lake|d
--> lake|e
--> lake|x
--> lake|x.y
SELECT table_name, table_type FROM lake.INFORMATION_SCHEMA.TABLES WHERE table_schema = 'e';
--> t|BASE TABLE
--> u|BASE TABLE
--> v|VIEW
SELECT * FROM information_schema.columns WHERE table_name IN ('u', 'v');
--> lake|e|u|n|1|NULL|NO|DECIMAL(5, 2)|5|2|why
--> lake|e|v|id|1|NULL|YES|INT|NULL|NULL|NULL
SELECT count(*) FROM information_schema.columns WHERE table_name = 't' OR column_name = 'n';
--> 5
SELECT views.table_name, view_definition, dialect FROM information_schema.views;
--> v|SELECT id FROM d.t|${each}
SELECT * FROM information_schema.routines;
--! only schemata, tables, columns and views
DELETE FROM information_schema.tables;
--! there is no table
