-- A tour of Nunatak's SQL. From the project's folder: nunatak sql -f examples/tour.sql

CREATE NAMESPACE IF NOT EXISTS tour;
USE tour;

-- A file becomes a partitioned table, in one commit.
CREATE OR REPLACE TABLE trips
PARTITIONED BY (month(started_at))
TBLPROPERTIES ('format-version' = '3', 'write.merge.mode' = 'merge-on-read')
AS SELECT * FROM 'examples/trips.csv';
ALTER TABLE trips CREATE OR REPLACE TAG loaded;

SELECT city, count(*) AS trips, sum(fare) AS fares FROM trips GROUP BY city ORDER BY city;

-- Corrections replace the trips that they match, and the rest are added.
MERGE INTO trips t USING 'examples/fixes.jsonl' f ON t.id = f.id
WHEN MATCHED THEN UPDATE SET *
WHEN NOT MATCHED THEN INSERT *;

-- Old rows read a new column's default, with no file rewritten.
ALTER TABLE trips ADD COLUMN currency STRING DEFAULT 'EUR';
UPDATE trips SET currency = 'NOK' WHERE city = 'Oslo';

-- Try a change on a branch, look at it, and publish it.
ALTER TABLE trips CREATE OR REPLACE BRANCH cleanup;
DELETE FROM trips.branch_cleanup WHERE fare < (SELECT avg(fare) / 2 FROM trips);
SELECT (SELECT count(*) FROM trips) AS on_main, count(*) AS on_branch
FROM trips VERSION AS OF 'cleanup';
CALL system.fast_forward('trips', 'main', 'cleanup');

-- Two tables change together, or not at all.
BEGIN;
CREATE OR REPLACE TABLE archive AS SELECT * FROM trips WHERE started_at < '2024-04-01';
DELETE FROM trips WHERE started_at < '2024-04-01';
COMMIT;

CREATE OR REPLACE VIEW all_trips AS SELECT * FROM trips UNION ALL SELECT * FROM archive;
SELECT id, city, fare, currency FROM all_trips ORDER BY id;

-- The past is still there.
SELECT operation, summary['total-records'] AS records FROM trips.snapshots ORDER BY committed_at;
SELECT count(*) AS as_loaded FROM trips VERSION AS OF 'loaded';
