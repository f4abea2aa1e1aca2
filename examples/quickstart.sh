#!/usr/bin/env bash
# From a CSV file to an Iceberg table and back. It needs `nunatak` on the path, and writes to
# ./warehouse; `./dev example` runs it in a temporary folder.
set -euo pipefail
examples=$(dirname "$0")

step() {
  printf '\n# %s\n$' "$1"
  shift
  for word; do
    if [[ $word == *[\ \(]* ]]; then printf ' "%s"' "$word"; else printf ' %s' "${word#"$examples"/}"; fi
  done
  echo
  "$@"
}

step "Load a CSV file into a new table, with a data file for each month." \
  nunatak load city.trips "$examples/trips.csv" --partition-by 'month(started_at)'

step "Read some of it." \
  nunatak scan city.trips --where "city = 'Oslo' AND fare > 20" --columns id,started_at,fare

step "A filter on the time skips the other months' files." \
  nunatak plan city.trips --where "started_at >= '2024-05-01'" --explain

first=$(nunatak history city.trips --format csv | sed -n '2s/,.*//p')

step "Correct one trip and add another, in one commit." \
  nunatak load city.trips "$examples/fixes.jsonl" --mode upsert --key id

step "Each commit is a snapshot." \
  nunatak history city.trips

step "See what the second one changed." \
  nunatak changes city.trips --since "$first" --key id --columns id,fare,_change_type

step "The first is still there to read." \
  nunatak scan city.trips --snapshot "$first" --where 'id >= 8'
