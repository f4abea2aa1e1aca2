SELECT st_area(1);
--! there is no function 'st_area'
FROM iceberg_scn('x');
--! there is no table function 'iceberg_scn'; did you mean 'iceberg_scan'?
SELECT named_struc('a', 1);
--! did you mean 'named_struct'?
SELECT 1::inet;
--! there is no type 'inet'
INSTALL spatial;
--! has no extensions
SELECT 'Use SET x'::INT;
--! 'Use SET x'
SELECT DISTINCT ON (a) map(a, b) FROM (VALUES (1, 2)) v(a, b);
--~ 2
SELECT {'a':n}.a, [n, 2][:n], x:n FROM (VALUES (1)) v(n);
--> 1|[1]|1
SELECT 1 + :n;
--! no value was given for the parameter :n
