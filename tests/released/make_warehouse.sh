#!/bin/bash
# Usage: make_warehouse.sh RELEASED_COMMAND ARCHIVE
# Stores one of each format that a release keeps. Tables and the record of loads hold absolute
# paths, so tests/cli/test_released.py unpacks the archive in this same folder.
set -euo pipefail
program=$(realpath "$1") archive=$(realpath "$2") folder=/tmp/nunatak-released
mkdir $folder && cd $folder
nunatak() { NUNATAK_CONFIG=/dev/null "$program" -o encryption.key-file=keys "$@"; }

echo "master $(head -c 32 /dev/urandom | base64)" > keys
mkdir incoming
for id in 1 2 3 4 5; do
  printf 'id,name\n%s,row %s\n' $id $id > incoming/$id.csv
  touch -d "@$(date +%s)" incoming/$id.csv # An archive keeps only whole seconds.
  nunatak load db.loaded incoming --once
  nunatak load db.secret incoming/$id.csv --property encryption.key-id=master
done
nunatak sql "CREATE VIEW db.large AS SELECT id FROM db.loaded WHERE id > 3;
  CREATE TABLE db.first PARTITIONED BY (bucket(2, id))
    TBLPROPERTIES ('write.delete.mode' = 'merge-on-read') AS FROM db.loaded;
  ALTER TABLE db.first CREATE TAG whole; DELETE FROM db.first WHERE id = 2;
  ALTER TABLE db.first RENAME TO db.renamed"
nunatak access add reader --role read:db > token
tar --owner=0 --group=0 --numeric-owner -czf "$archive" -- *
rm -r "$folder"
