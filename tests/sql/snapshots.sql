CREATE NAMESPACE db;
CREATE TABLE db.t (id INT NOT NULL, n INT) IDENTIFIER FIELDS (id);
ALTER TABLE db.t CREATE BRANCH early RETAIN 1 DAYS;
INSERT INTO db.t.branch_early VALUES (0, 0);
INSERT INTO db.t VALUES (1, 1);
SELECT snapshot_id FROM db.t.refs WHERE name = 'main';
--= one
SELECT made_current_at FROM db.t.history;
--= then
INSERT INTO db.t VALUES (2, 2);
SELECT snapshot_id FROM db.t.refs WHERE name = 'main';
--= two

ALTER TABLE db.t CREATE BRANCH b AS OF VERSION ${one} RETAIN 2 HOURS WITH SNAPSHOT RETENTION 3 SNAPSHOTS 1 MINUTES;
ALTER TABLE db.t CREATE TAG IF NOT EXISTS v1 AS OF VERSION ${one};
ALTER TABLE db.t CREATE TAG IF NOT EXISTS v1;
ALTER TABLE db.t CREATE TAG v1;
--! already has
ALTER TABLE db.t REPLACE BRANCH b AS OF VERSION ${two};
ALTER TABLE db.t REPLACE TAG absent;
--! there is no tag
ALTER TABLE db.t DROP BRANCH early;
ALTER TABLE db.t DROP TAG IF EXISTS absent;
FROM db.t.refs;
--> main|BRANCH|${two}|NULL|NULL|NULL
--> b|BRANCH|${two}|7200000|3|60000
--> v1|TAG|${one}|NULL|NULL|NULL

CALL lake.system.rollback_to_snapshot('db.t', ${one});
--> ${two}|${one}
CALL system.rollback_to_snapshot(snapshot_id => ${two}, table => 'db.t');
--! not an ancestor
CALL system.set_current_snapshot(table => 'db.t', ref => 'b');
--> ${one}|${two}
CALL system.ancestors_of('db.t');
--~ ${one}|
--~ ${two}|
CALL system.rollback_to_timestamp('db.t', TIMESTAMPTZ '${then}');
--> ${two}|${one}
CALL system.fast_forward('db.t', 'main', 'b');
--> main|${one}|${two}
CALL system.rollback_to_snapshot('db.t');
--! needs the argument snapshot_id
CALL system.rollback_to_snapshot(tabel => 'db.t');
--! did you mean 'table'
CALL system.rolback_to_snapshot('db.t', 1);
--! did you mean 'rollback_to_snapshot'

-- Write, audit, publish.
SET spark.wap.id = job-7;
INSERT INTO db.t VALUES (3, 3);
--! write.wap.enabled
ALTER TABLE db.t SET TBLPROPERTIES ('write.wap.enabled' = 'true');
INSERT INTO db.t VALUES (3, 3);
RESET spark.wap.id;
UPDATE db.t SET n = 20 WHERE id = 2;
SELECT max(id) FROM db.t;
--> 2
SELECT snapshot_id FROM db.t.snapshots WHERE summary['wap.id'] = 'job-7';
--= staged
CALL system.publish_changes('db.t', 'job-7');
--~ ${staged}|
CALL system.cherrypick_snapshot('db.t', ${staged});
--! already
SET spark.wap.branch = audit;
DELETE FROM db.t WHERE id = 3;
SELECT max(id) FROM db.t;
--> 2
RESET;
SELECT max(id) FROM db.t;
--> 3

CALL system.create_changelog_view('db.t', options => map('start-snapshot-id', '${one}'), compute_updates => true);
--> t_changes
SELECT id, n, _change_type FROM t_changes ORDER BY _change_ordinal, n;
--> 2|2|INSERT
--> 2|2|UPDATE_BEFORE
--> 2|20|UPDATE_AFTER
--> 3|3|INSERT
CALL system.create_changelog_view('db.t', 'net', net_changes => true);
--> net
SELECT id, n, _change_type FROM net;
--> 1|1|INSERT
--> 2|20|INSERT
--> 3|3|INSERT

SELECT file FROM db.t.metadata_log_entries ORDER BY timestamp DESC, file DESC;
--= metadata
DROP TABLE db.t;
CALL system.register_table('db.again', '${metadata}');
--~ |3|3
SELECT sum(n) FROM db.again;
--> 24
