--* nunatak ; spark
SET dialect = '${each}';
CREATE TABLE t (id INT, a INT, b INT) PARTITIONED BY (a, b);
INSERT INTO t VALUES (1, 1, 2), (2, 2, 1);
INSERT INTO t VALUES (3, 1, 2);
ALTER TABLE t CREATE BRANCH work;
ALTER TABLE t CREATE TAG fixed;
INSERT INTO default.t.branch_work VALUES (4, 1, 2);
CALL system.rewrite_data_files('t', branch => 'work', options => map('min-input-files', '2'));
--~ 3|1|
SELECT count(*), count(DISTINCT _file) FROM default.t.branch_work;
--> 4|2
SELECT count(*), count(DISTINCT _file) FROM t;
--> 3|3
CALL system.rewrite_data_files('t', branch => 'fixed');
--! is a tag
CALL system.rewrite_data_files('t', branch => 'nothing');
--! 'nothing'

CALL system.rewrite_manifests('t', sort_by => array('id'));
--! has no field 'id'
CALL system.rewrite_manifests('t', sort_by => array('b'));
--> 2|1
SELECT partition.b FROM default.t.files LIMIT 1;
--> 1
