CREATE NAMESPACE sales.eu;
CREATE TABLE sales.eu.orders (id INT, day DATE, `odd "name"` STRING) PARTITIONED BY (day);
INSERT INTO sales.eu.orders VALUES (1, '2024-01-01', 'a'), (2, '2024-01-02', 'b'), (3, '2024-01-03', NULL);

-- Names.
SELECT lake.sales.eu.orders.id, `odd "name"`, "odd ""name""" FROM `lake`.sales."eu".orders WHERE orders.id = 1;
--> 1|a|a
FROM orders;
--! line 1, column 6: there is no table 'default.orders'; did you mean 'sales.eu.orders'?
USE lake.sales.eu;
SHOW CURRENT NAMESPACE;
--> lake|sales.eu
SELECT count(*) FROM orders a, orders b JOIN (orders c JOIN orders d USING (id)) ON b.id = c.id;
--> 9
WITH orders AS (SELECT id + 10 AS id FROM orders), more AS (FROM orders) SELECT min(id) FROM more, (SELECT 1 FROM orders);
--> 11
WITH RECURSIVE up(n) AS (SELECT min(id) FROM orders UNION ALL SELECT n + 1 FROM up WHERE n < 3) SELECT sum(n) FROM up;
--> 6
SELECT (WITH orders AS (SELECT 5 AS id) SELECT id FROM orders), max(id) FROM orders;
--> 5|3
SELECT extract(year FROM day), substring('abc' FROM id FOR 1), id IS DISTINCT FROM id, [id, id] FROM orders ORDER BY day, id LIMIT 1;
--> 2024|a|false|[1,1]
FROM o: orders, LATERAL (SELECT o.id * 2 AS twice) SELECT sum(twice);
--> 12
PIVOT orders ON id USING count(*) GROUP BY day ORDER BY day LIMIT 1;
--> 2024-01-01|1|0|0
SELECT count(*) FROM (TABLE orders UNION ALL TABLE orders);
--> 6
CREATE TABLE sales.orders AS SELECT 1 AS id;
SELECT * FROM sales.orders WHERE EXISTS (FROM sales.eu.orders WHERE sales.orders.id = sales.eu.orders.id + 5);
SELECT * FROM sales.orders WHERE EXISTS (FROM sales.eu.orders WHERE sales.orders.id = orders.id + 5);
--! give them aliases

-- Text in strings, comments and quoted names is never rewritten.
SELECT 'FROM a.b VERSION AS OF 1; array(1) `x` ?' /* FROM /* c.d; */ ' */, $$'; map(1, 2)$$, E'\'; --' AS "array(1);" -- ; FROM e.f
;
--> FROM a.b VERSION AS OF 1; array(1) `x` ?|'; map(1, 2)|'; --

CREATE TABLE escapes (a INT) TBLPROPERTIES ('k' = E'\x24{a} \101\61b \xc3\xa9 \xz');
SHOW TBLPROPERTIES escapes ('k');
--> k|${a} A1b é xz
COMMENT ON TABLE escapes IS E'\xff';
--! text must be UTF-8

-- Spark's spellings beside DuckDB's.
SELECT array(1, 2), map('a', 1, 'b', 2), map([1], [2]), named_struct('a', array(1)), struct(1 AS a, 2), ARRAY(SELECT 1);
--> [1,2]|{"a":1,"b":2}|{"1":2}|{"a":[1]}|{"a":1,"col2":2}|[1]
SELECT CAST(row(1, [2]) AS STRUCT<a: LONG, b: ARRAY<STRING>>), map()::MAP(INT, INT), '2024-01-01'::timestamp_ntz, 1 // 2, 'a' || 'b';
--> {"a":1,"b":["2"]}|{}|2024-01-01T00:00:00|0|ab
SELECT INTERVAL 1 DAY, 1::UTINYINT, 'x'::ENUM('x'), NULL, '{"a": 1}'::JSON ->> 'a';
--> 1 day|1|x|NULL|1

-- Metadata columns and tables.
SELECT id, _pos, _spec_id, _partition.day FROM orders WHERE _file LIKE '%2024-01-02%';
--> 2|0|0|2024-01-02
SELECT f.partition.day, record_count FROM sales.eu.orders.files f WHERE f.partition.day > '2024-01-02';
--> 2024-01-03|1

-- Time travel.
SELECT snapshot_id FROM orders.snapshots;
--= first
SELECT made_current_at FROM orders.history;
--= then
ALTER TABLE orders CREATE TAG `v-1`;
ALTER TABLE orders DROP COLUMN `odd "name"`;
INSERT INTO orders VALUES (4, '2024-01-04');
DELETE FROM orders WHERE id = 1;
SELECT (SELECT max(id) FROM orders VERSION AS OF ${first}), (SELECT max(o.id) FROM orders FOR VERSION AS OF 'v-1' o),
  (SELECT max(id) FROM orders TIMESTAMP AS OF '${then}' AS o), (SELECT max(id) FROM orders.`tag_v-1`),
  (SELECT max(id) FROM orders FOR TIMESTAMP AS OF TIMESTAMPTZ '${then}' + INTERVAL 1 DAY),
  (SELECT max(id) FROM orders FOR SYSTEM_TIME AS OF now()), (SELECT max(id) FROM orders TIMESTAMP AS OF 9999999999),
  (SELECT count(*) FROM orders.files VERSION AS OF '${first}'), (SELECT max(id) FROM orders.snapshot_id_${first});
--> 3|3|3|3|4|4|4|3|3
SELECT * FROM orders VERSION AS OF 'v-1' WHERE id = 1;
--> 1|2024-01-01|a
FROM orders VERSION AS OF 5;
--! snapshot 5
FROM orders TIMESTAMP AS OF '2001-01-01';
--! 2001-01-01
SELECT id, _change_type FROM table_changes('orders', ${first});
--> 4|INSERT
--> 1|DELETE
SELECT count(*) FROM orders.changes WHERE _change_type = 'INSERT';
--> 4

-- Files, and tables outside the catalog.
SELECT file FROM orders.metadata_log_entries ORDER BY timestamp DESC, file DESC;
--= metadata
SELECT sum(id) FROM iceberg_scan('${metadata}');
--> 9
SELECT sum(s.id) FROM iceberg_scan('${metadata}', snapshot_from_id = ${first}) s;
--> 6
SELECT count(*) FROM '${folder}/lake/sales/eu/orders/data/*/*.parquet';
--> 4
ATTACH '${folder}/other' AS other;
CREATE NAMESPACE other.db;
CREATE TABLE other.db.copy AS FROM orders;
SELECT count(*) FROM other.db.copy JOIN orders USING (id);
--> 3
SHOW CATALOGS;
--> lake
--> other

SET TIME ZONE 'Asia/Tokyo';
SELECT TIMESTAMPTZ '2024-01-01 09:00', count(*) FROM orders WHERE day = TIMESTAMPTZ '2024-01-01 15:00:00+00';
--> 2024-01-01T00:00:00+00:00|1
SET TIME ZONE 'Nowhere';
--! no time zone

SELECT id,
  FROM orders WHERE WHERE;
--! line 2, column 21: syntax error
SELECT (1;
--! expected ')'
INSTALL httpfs;
--! has no extensions

-- More rows than any buffer holds, from a join that must end before the next begins.
CREATE TABLE wide AS SELECT range AS id, repeat('x', 200) AS pad FROM range(600000);
CREATE TABLE twice AS FROM wide a JOIN wide b USING (id) SELECT a.* UNION ALL FROM wide a LEFT JOIN wide b USING (id) SELECT b.*;
--# Created table sales.eu.twice: 1,200,000 rows inserted
SELECT count(*) FROM wide WHERE id <> _pos;
--> 0
