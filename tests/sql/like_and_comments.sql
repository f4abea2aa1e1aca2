--* nunatak ; spark
SET dialect = '${each}';
CREATE NAMESPACE d;
CREATE TABLE d.t (id BIGINT NOT NULL COMMENT 'key', day DATE, s STRUCT<files: INT>, files INT DEFAULT 7)
PARTITIONED BY (bucket(4, id) AS shard, day) ORDERED BY (id DESC) IDENTIFIER FIELDS (id) COMMENT 'first'
TBLPROPERTIES ('format-version' = '3', 'write.delete.mode' = 'merge-on-read', 'write.data.path' = '${folder}/own');
INSERT INTO d.t (id) VALUES (1);
CREATE TABLE d.u LIKE d.t TBLPROPERTIES ('a' = 'b');
--# Created table d.u
SHOW CREATE TABLE d.u;
--~ id BIGINT NOT NULL COMMENT 'key'
--~ PARTITIONED BY (bucket(4, id) AS shard, day)
--~ ORDERED BY (id DESC
--~ IDENTIFIER FIELDS (id)
--~ merge-on-read
SHOW TBLPROPERTIES d.u ('write.data.path');
SHOW TBLPROPERTIES d.u ('comment');
INSERT INTO d.u (id) VALUES (2);
SELECT id, files FROM d.u;
--> 2|7
CREATE VIEW d.v AS SELECT id FROM d.t;
CREATE TEMPORARY TABLE w (LIKE d.v);
SHOW COLUMNS IN w;
--> id
CREATE TABLE d.x LIKE d.nothing;
--! there is no table

COMMENT ON TABLE d.t IS 'second';
SHOW TBLPROPERTIES d.t ('comment');
--> comment|second
COMMENT ON TABLE d.t IS NULL;
SHOW TBLPROPERTIES d.t ('comment');
COMMENT ON COLUMN d.t.files IS 'how many';
COMMENT ON COLUMN lake.d.t.s.files IS 'inner';
COMMENT ON COLUMN d.t.id IS NULL;
COMMENT ON COLUMN d.v.id IS 'of the view';
SELECT table_name, column_name, column_comment FROM information_schema.columns
WHERE table_name <> 'u' AND column_comment IS NOT NULL;
--> t|files|how many
--> v|id|of the view
SHOW CREATE TABLE d.t;
--~ COMMENT 'inner'
SELECT * FROM d.v;
--> 1
COMMENT ON VIEW d.v IS 'a view';
SHOW TBLPROPERTIES d.v ('comment');
--> comment|a view
COMMENT ON NAMESPACE d IS 'ours';
DESCRIBE NAMESPACE d;
--~ comment|ours
COMMENT ON COLUMN d.t.idd IS 'x';
--! did you mean 'id'
COMMENT ON COLUMN d.nothing.id IS 'x';
--! there is no table 'd.nothing'
COMMENT ON VIEW d.t IS 'x';
--! is not a view
