CREATE TABLE t AS SELECT 1 AS id;
CREATE MACRO plus(a, b := 10) AS a + b;
CREATE TEMPORARY FUNCTION newest() AS (SELECT plus(max(id)) FROM t);
CREATE MACRO above(n) AS TABLE SELECT id FROM default.t WHERE id > n;
INSERT INTO t VALUES (plus(1, b := 1)), (newest());
SELECT id, PLUS(id) FROM above(1);
--> 2|12
--> 11|21
DELETE FROM t WHERE id = plus(1);
--# 1 row deleted
CREATE TEMPORARY VIEW v AS SELECT newest() AS n;
SELECT * FROM v;
--> 12

CREATE VIEW stored AS SELECT plus(1) AS n;
--! there is no function 'plus'
CREATE MACRO plus(a) AS a;
--! already exists
CREATE MACRO lower(a) AS a;
--! is a built-in function
CREATE MACRO sum(a) AS a;
--! is a built-in function
CREATE OR REPLACE MACRO plus(a) AS newest();
--! refers to itself
CREATE OR REPLACE MACRO plus(a) AS a + nothing;
--! macro plus
SELECT plus(1);
--> 11
DROP MACRO plus;
SELECT newest();
--! there is no function 'plus'
DROP MACRO plus;
--! there is no macro
SET dialect = 'spark';
CREATE MACRO f() AS 1;
--! CREATE TEMPORARY FUNCTION
