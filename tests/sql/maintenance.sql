--* 2 ; 3
CREATE NAMESPACE db;
CREATE TABLE db.t (id INT, part STRING) PARTITIONED BY (part)
TBLPROPERTIES ('format-version' = ${each}, 'write.delete.mode' = 'merge-on-read');
INSERT INTO db.t SELECT range, if(range % 2 = 0, 'a', 'b') FROM range(0, 20);
INSERT INTO db.t SELECT range, if(range % 2 = 0, 'a', 'b') FROM range(20, 40);
DELETE FROM db.t WHERE id IN (2, 3);
DELETE FROM db.t WHERE id IN (4, 5);

CALL system.rewrite_data_files('db.t');
--> 0|0|0|0|0
CALL system.rewrite_position_delete_files('db.t', map('rewrite-all', 'true'));
--~ |2|
CALL system.rewrite_data_files(table => 'db.t', where => 'part = ''a''', options => map('min-input-files', '2'));
--~ 2|1|
--~ |0|1
CALL system.rewrite_data_files('db.t', 'sort', 'id DESC', map('rewrite-all', 'true'));
--~ 3|2|
SELECT id FROM db.t WHERE _pos = 0;
--> 38
--> 39
SELECT count(*), sum(id), (SELECT count(*) FROM db.t.delete_files) FROM db.t;
--> 36|766|0
CALL system.rewrite_data_files('db.t', 'sort');
--! give a sort_order
CALL system.rewrite_data_files('db.t', sort_order => 'zorder(id, nope)');
--! nope
CALL system.rewrite_data_files('db.t', options => map('min-input-file', '2'));
--! did you mean 'min-input-files'
CALL system.rewrite_data_files('db.t', where => 'id % 2 = 0');
--! only compares columns with constants

INSERT INTO db.t VALUES (100, 'c');
CALL system.rewrite_manifests('db.t');
--> 2|1
CALL system.rewrite_manifests('db.t');
--> 0|0
CALL system.compute_table_stats('db.t');
--~ .stats
CALL system.compute_partition_stats('db.t');
--= statistics
SELECT partition.part, data_record_count FROM read_parquet(replace('${statistics}', 'file://', ''));
--> a|18
--> b|18
--> c|1
EXPLAIN SELECT * FROM db.t WHERE id = 7;
--~ ~1 row

-- Nothing is five days old.
CALL system.expire_snapshots('db.t');
--> 0|0|0|0|0|0
BEGIN;
CALL system.expire_snapshots('db.t');
--! cannot be part of a transaction
ROLLBACK;
CALL system.expire_snapshots('db.t', now() + INTERVAL 1 MINUTE);
--~ 5|
SELECT count(*), (SELECT count(*) FROM db.t.snapshots) FROM db.t;
--> 37|1
SELECT count(*) FROM glob('${folder}/lake/db/t/data/**');
--> 3
CALL system.remove_orphan_files('db.t', now());
--! under a day old
CALL system.remove_orphan_files('db.t', now() + INTERVAL 1 MINUTE, allow_short_retention => true);

ALTER TABLE db.t SET TBLPROPERTIES ('gc.enabled' = false);
DROP TABLE db.t PURGE;
--! gc.enabled
ALTER TABLE db.t UNSET TBLPROPERTIES ('gc.enabled');
DROP TABLE db.t PURGE;
FROM glob('${folder}/lake/db/t/**');
