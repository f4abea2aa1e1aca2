CREATE TABLE a AS SELECT 1 AS id, 100 AS n;
CREATE TABLE b AS SELECT 1 AS id, 0 AS n;
BEGIN;
UPDATE a SET n = n - 30;
UPDATE b SET n = 100 - (SELECT n FROM a);
CREATE TABLE c AS SELECT n FROM b;
INSERT INTO c VALUES ('not a number');
--! column 'n'
DROP TABLE a;
--! cannot be part of a transaction
SELECT a.n, b.n, c.n FROM a, b, c;
--> 70|30|30
--@ other
SELECT a.n, b.n FROM a, b;
--> 100|0
FROM c;
--! no table
-- A change that the transaction would not have met is only a lost race.
ALTER TABLE b SET TBLPROPERTIES ('k' = 'v');
--@ first
COMMIT;
--@ other
SELECT a.n, b.n, c.n FROM a, b, c;
--> 70|30|30

-- A conflict on one table commits none.
--@ first
BEGIN TRANSACTION;
UPDATE a SET n = 0;
UPDATE b SET n = n + 70;
--@ other
UPDATE b SET n = n + 1;
--@ first
COMMIT;
--! conflict
SELECT a.n, b.n FROM a, b;
--> 70|31

-- A table stays as it was first read.
BEGIN;
SELECT count(*) FROM a;
--> 1
--@ other
INSERT INTO a VALUES (2, 2);
--@ first
SELECT count(*) FROM a;
--> 1
DELETE FROM a;
ROLLBACK;
SELECT count(*) FROM a;
--> 2
COMMIT;
--! no transaction is open

-- Two merges cannot both insert a key. One of a distant key does not get in the way.
BEGIN;
MERGE INTO a USING (SELECT 5 AS id, 5 AS n) s ON a.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
--@ other
MERGE INTO a USING (SELECT 5 AS id, 6 AS n) s ON a.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
--@ first
COMMIT;
--! conflict
BEGIN;
MERGE INTO a USING (SELECT 7 AS id, 7 AS n) s ON a.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
--@ other
INSERT INTO a VALUES (900, 9);
--@ first
COMMIT;
SELECT id, n FROM a WHERE id > 2;
--> 5|6
--> 7|7
--> 900|9

-- The same, into a table that was empty.
CREATE TABLE empty (id INT);
BEGIN;
MERGE INTO empty USING (SELECT range AS id FROM range(100)) s ON empty.id = s.id WHEN NOT MATCHED THEN INSERT *;
--@ other
INSERT INTO empty VALUES (5);
--@ first
COMMIT;
--! conflict

ATTACH '${folder}/second' AS second;
CREATE NAMESPACE second.db;
BEGIN;
INSERT INTO a VALUES (3, 3);
CREATE TABLE second.db.t AS FROM a;
--! in another
ROLLBACK;

CREATE TABLE bare (id INT);
BEGIN;
ALTER TABLE bare CREATE BRANCH side WITH SNAPSHOT RETENTION 0 SNAPSHOTS;
--! out of range
COMMIT;
FROM bare.refs;
