--* copy-on-write ; merge-on-read
CREATE TABLE t (id INT, n INT)
TBLPROPERTIES ('format-version' = 3, 'write.update.mode' = '${each}', 'write.merge.mode' = '${each}');
INSERT INTO t VALUES (0, 0), (1, 0), (2, 0);
UPDATE t SET n = 1 WHERE id = 1;
MERGE INTO t USING (VALUES (2, 2), (3, 3)) s(id, n) ON t.id = s.id
WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
SELECT id, least(_row_id, 3), _last_updated_sequence_number FROM t;
--> 0|0|1
--> 1|1|2
--> 2|2|3
--> 3|3|3
DELETE FROM t WHERE _row_id = 1;
SELECT id FROM t;
--> 0
--> 2
--> 3
