-- Each query is a line, and gives the same rows, types and column names in both engines.
SELECT g, count(*), count(n), count(DISTINCT n), sum(n), avg(n), sum(d), avg(d), min(s), max(s) FROM db.t GROUP BY g
SELECT g, sum(n) FILTER (WHERE n > 1), count_if(n > 1), bool_or(n > 2), sort_array(collect_set(n)), max_by(s, id) FROM db.t GROUP BY 1
SELECT n + 1 AS k, count(*) FROM db.t GROUP BY k HAVING count(*) > 1 OR k IS NULL
SELECT (n + 1) * 2, upper(g) FROM db.t GROUP BY n + 1, upper(g)
SELECT g, n, sum(d), grouping(g), grouping_id() FROM db.t GROUP BY CUBE (g, n)
SELECT g, n, count(*) FROM db.t GROUP BY g, n WITH ROLLUP
SELECT g, n, s, count(*) FROM db.t GROUP BY g, GROUPING SETS ((n), (n, s), ())
SELECT g, n, count(*) FROM db.t GROUP BY g, n GROUPING SETS (g, n)
SELECT g, sum(n) AS n FROM db.t GROUP BY g HAVING n > 3
SELECT g AS n, sum(n) FROM db.t GROUP BY g HAVING sum(n) > 3 ORDER BY n DESC
SELECT g, avg(d) FROM db.t GROUP BY ALL ORDER BY ALL
SELECT count(*), sum(n), max(s), collect_list(n), percentile(n, 0.5) FROM db.t WHERE false
SELECT 1 FROM db.t HAVING true
SELECT p.x, count(*) FROM db.t GROUP BY p.x
SELECT p.x, p.y FROM db.t GROUP BY p
SELECT DISTINCT g, n % 2 AS odd FROM db.t ORDER BY g, odd
SELECT id FROM db.t ORDER BY n DESC NULLS FIRST, id LIMIT 3 OFFSET 1
SELECT id AS n, n AS id FROM db.t ORDER BY n
SELECT id FROM db.t ORDER BY a, id
SELECT id FROM db.t ORDER BY p DESC, id
SELECT g FROM db.t GROUP BY g ORDER BY sum(id) DESC
SELECT stddev(n), var_pop(d), corr(id, n), covar_samp(id, n), skewness(id), kurtosis(n), median(d), percentile(id, array(0.25, 1)) FROM db.t
SELECT percentile_approx(id, 0.3), percentile_disc(0.5) WITHIN GROUP (ORDER BY id DESC) AS p, mode(g), regr_slope(id, n), regr_r2(id, n) AS r FROM db.t
SELECT min(p), max(a), min_by(s, n), sum(ts - TIMESTAMP '2024-01-01'), avg(INTERVAL 1 DAY * n) FROM db.t
SELECT id, row_number() OVER w AS a, rank() OVER w AS b, dense_rank() OVER w AS c, cume_dist() OVER w AS d, ntile(2) OVER w AS e FROM db.t WINDOW w AS (PARTITION BY g ORDER BY n, id)
SELECT id, sum(n) OVER (ORDER BY n), avg(d) OVER (PARTITION BY g), count(*) OVER () FROM db.t
SELECT id, sum(id) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 2 FOLLOWING) AS a, max(id) OVER (ORDER BY n DESC RANGE 1 PRECEDING) AS b FROM db.t
SELECT id, count(*) OVER (ORDER BY ts RANGE BETWEEN INTERVAL 2 DAYS PRECEDING AND CURRENT ROW) AS a, collect_list(n) OVER (ORDER BY id) AS b FROM db.t
SELECT id, lag(s) OVER w AS a, lead(n, 2, -1) OVER w AS b, lag(n) IGNORE NULLS OVER w AS c, first(n, true) OVER w AS d, nth_value(n, 2) OVER w AS e, lag(n, -1) OVER w AS f FROM db.t WINDOW w AS (ORDER BY id)
SELECT g, sum(n), sum(sum(n)) OVER (ORDER BY g) AS running FROM db.t GROUP BY g
SELECT * FROM db.t JOIN db.u USING (id)
SELECT *, t.id AS l, u.id AS r FROM db.t FULL JOIN db.u USING (id)
SELECT u.* FROM db.t RIGHT JOIN db.u USING (id)
SELECT * FROM db.t NATURAL LEFT JOIN db.u
SELECT id FROM db.t LEFT SEMI JOIN db.u ON t.id = u.id
SELECT * FROM db.t ANTI JOIN db.u USING (id)
SELECT db.t.id, u.v FROM db.t, db.u WHERE db.t.id = db.u.id
SELECT a.id, b.v FROM db.t a CROSS JOIN db.u b LEFT JOIN db.t c ON c.id = b.id AND a.n < c.n WHERE c.id IS NULL
SELECT a.id, c.id AS c FROM db.t a LEFT JOIN (db.u b JOIN db.t c ON b.id = c.id) ON a.n = b.id
SELECT t.id, v FROM db.t JOIN db.u ON t.n = u.v
SELECT id, k FROM db.t, LATERAL (SELECT max(v) AS k FROM db.u WHERE u.id = t.id)
SELECT id, (SELECT count(*) FROM db.u WHERE u.id = t.n) AS c, n IN (SELECT id FROM db.u) AS i, n NOT IN (SELECT id FROM db.u WHERE id > 1) AS o FROM db.t
SELECT id FROM db.t WHERE n NOT IN (SELECT id FROM db.u WHERE id IS NOT NULL) OR EXISTS (SELECT 1 FROM db.u WHERE u.id = t.id)
SELECT id FROM db.t WHERE (id, n) IN (SELECT id, id FROM db.u)
SELECT id FROM db.t WHERE (id, n) NOT IN (SELECT id, id - 1 FROM db.u WHERE id IS NOT NULL)
SELECT id FROM db.t WHERE (g, n) IN (('a', 1), ('b', 3))
SELECT id FROM db.t WHERE n <> 0 AND 6 / n > 2
SELECT id, n <> 0 AND 6 / n > 2 AS a, n = 0 OR 6 % n = 0 AS b, if(n = 0, NULL, 1 / n) AS c FROM db.t
SELECT sum(6 / n) FILTER (WHERE n <> 0) AS a FROM db.t
SELECT n FROM db.t UNION SELECT d FROM db.t
SELECT n FROM db.t EXCEPT ALL SELECT id FROM db.u ORDER BY n
SELECT n FROM db.t INTERSECT SELECT id FROM db.u UNION ALL (SELECT id FROM db.t ORDER BY id LIMIT 1)
WITH a AS (SELECT id FROM db.t), b (x) AS (SELECT id + 1 FROM a) SELECT * FROM a JOIN b ON id = x
WITH a AS (SELECT 1 AS x) SELECT * FROM (WITH a AS (SELECT x + 1 AS x FROM a) SELECT * FROM a)
SELECT id, explode(a) FROM db.t
SELECT id, posexplode_outer(a) AS (i, x) FROM db.t WHERE id > 1
SELECT explode(m), id FROM db.t
SELECT g, explode(sort_array(collect_list(n))) AS x FROM db.t GROUP BY g
SELECT id, x, k, v FROM db.t LATERAL VIEW explode(a) e AS x LATERAL VIEW OUTER explode(m) f AS k, v WHERE x > 1
SELECT e.*, id FROM db.t LATERAL VIEW inline(array(p, p)) e
SELECT id, col FROM db.t, LATERAL explode(a)
SELECT json_tuple('{"a":1,"b":[2]}', 'a', 'b', 'c'), id FROM db.t WHERE id = 1
SELECT * FROM range(1, 10, 3) JOIN stack(2, 1, 'a', 4, 'b') ON id = col0
SELECT * FROM (SELECT g, n, d FROM db.t) PIVOT (sum(d) AS total, count(*) FOR n IN (1, 2 AS two, 9))
SELECT * FROM (SELECT g, n, s FROM db.t) PIVOT (max(s), count(s) AS c FOR g IN ('a', 'z'))
SELECT * FROM (SELECT id, n, d FROM db.t) UNPIVOT (v FOR k IN (n, d AS dd))
SELECT * FROM (SELECT id, n FROM db.t) UNPIVOT INCLUDE NULLS (v FOR k IN (n))
SELECT p.*, t.* EXCEPT (a, m, p) FROM db.t
SELECT id, struct(*) AS whole, hash(id, g, n, d, s, a, p, ts) AS h FROM db.t
SELECT id, transform(a, x -> transform(a, y -> x * y + id)) AS c, aggregate(a, 0L, (s, x) -> s + x, s -> s * id) AS r FROM db.t
SELECT id, map_zip_with(m, map('k', 5, 'z', 6), (k, x, y) -> coalesce(x, 0) + y) AS z, array_sort(a, (x, y) -> coalesce(y - x, 0)) AS o FROM db.t WHERE id < 3
SELECT id + 1 AS a1, a1 * 2 AS a2 FROM db.t
FROM db.t |> WHERE t.n > 0 |> EXTEND n * 2 AS twice |> AGGREGATE sum(twice) AS total GROUP BY g |> ORDER BY g
SELECT n, -n, n + 1.5, n / 2, s || 'x', n IS NULL, n BETWEEN 1 AND 2, CASE WHEN n > 1 THEN 'a' END, CAST(n AS STRING), p.x, m['k'], 'x', 1L, NULL FROM db.t
SELECT substr(s, 1, 2), round(d), coalesce(n, 0), if(n > 1, 1, 2), date_format(ts, 'y'), to_date(ts), year(ts), nvl(s, ''), size(a), trim(s) FROM db.t
SELECT id, system.bucket(8, id) AS a, system.truncate(2, s) AS b, system.days(ts) AS c, system.bucket(5, d) AS e, system.months(ts) AS f FROM db.t
SELECT operation, summary['added-records'] AS added FROM db.t.snapshots
SELECT id, _pos, _spec_id FROM db.u
SELECT variant_get(parse_json('{"a": [1, 2.5, "x"]}'), '$.a', 'array<string>') AS a, CAST(parse_json('1.9') AS INT) AS b, to_json(parse_json('{"b": 1, "a": null}')) AS c
SELECT t.id, to_json(struct(p, a, m)) AS j, array(p, NULL) AS ps, sort_array(a) AS o, map_concat(m, map('q', n)) AS k FROM db.t JOIN range(3000) r ON t.id = r.id % 7 WHERE r.id % 5 = 1
SELECT count(DISTINCT monotonically_increasing_id) AS n FROM (SELECT monotonically_increasing_id() AS monotonically_increasing_id FROM db.t)
SELECT NOT (id IN (SELECT id FROM db.u) OR id = 9) AS a, NOT (NOT id IN (SELECT id FROM db.u) AND n > 1) AS b FROM db.t
SELECT id FROM db.t WHERE nvl(id IN (SELECT id FROM db.u), true) OR (id NOT IN (SELECT id FROM db.u)) IS NULL
SELECT count(*), grouping__id FROM db.t WHERE id < 0 GROUP BY CUBE (g)
SELECT id AS a0, if(a0 > 2, a0, a0 + 1) AS a1, if(a1 > 3, a1, -a1) AS a2, *, sum(id) OVER () AS total FROM db.t WHERE n > 0
SELECT count(*) AS n FROM (SELECT explode_outer(filter(array(1), x -> rand() < 0.5)) FROM range(200))
SELECT count(*) AS n FROM (SELECT rand() AS r, r - r AS zero FROM range(20)) WHERE zero = 0
SELECT g, stddev(if(id = 1, double('NaN'), id)) AS a, var_pop(if(id = 6, double('inf'), id)) AS b, variance(if(id = 6, double('inf'), id)) AS c FROM db.t GROUP BY g
SELECT p['x'], array(p)[0].y, to_json(struct(m['k'], p['y'], array(p)[0].x)) AS j FROM db.t
SELECT * FROM (SELECT 1 AS id, 'a' AS g) NATURAL JOIN (SELECT 1 AS id, 'b' AS G)
SELECT from_json('{"a":x}', 'a INT, _corrupt_record STRING') AS a, from_json('{"n":"1,000.5"}', 'n DECIMAL(9,2)') AS b, get_json_object('{"a":NaN}', '$.a') AS c
SELECT regexp_replace('^-a', '[\\]-_]|[\\d-a]', 'X') AS a, regexp_extract('{ab}', '\\{([^}]{1,2})}') AS b, concat('a', chr(12)) RLIKE 'a$' AS c, 'a\n' RLIKE 'a$' AS d, date_format(DATE '2024-12-30', 'F') AS e
