--* nunatak ; spark
SET dialect = '${each}';
-- The values of the spec's appendix B.
SELECT system.bucket(2147483647, 34), system.bucket(2147483647, 34L), system.bucket(2147483647, 'iceberg'),
  system.bucket(2147483647, DATE '2017-11-16'), system.bucket(2147483647, 14.20), system.bucket(2147483647, X'00010203');
--> 2017239379|2017239379|1210000089|1494153226|1646729059|1958800441
SELECT system.truncate(10, -1), system.truncate(3, 'iceberg'), system.truncate(50, 10.65);
--> -10|ice|10.50
SELECT system.years(ts), system.months(ts), system.days(ts), system.hours(ts)
FROM (VALUES (TIMESTAMP '1971-01-02 03:00:00'), (TIMESTAMP '1969-12-31 23:59:59'), (NULL)) AS v(ts);
--> 1|12|1971-01-02|8787
--> -1|-1|1969-12-31|-1
--> NULL|NULL|NULL|NULL
CREATE TABLE t PARTITIONED BY (bucket(4, id)) AS SELECT id FROM range(50) AS r(id);
SELECT count(*) FROM t WHERE system.bucket(4, id) = _partition.id_bucket;
--> 50
SELECT system.bucket(0, 1);
--! above 0
SELECT system.bucket(4, array(1));
--! system.
