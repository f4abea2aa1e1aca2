// What depends on when and where a statement runs.

#include "sql/spark/functions/families.h"

namespace nunatak::spark {

Functions session_functions() {
  return {
      {"current_timestamp, now", "", "timestamp", "now()"},
      {"current_date, curdate", "", "date", "now()"},
      {"localtimestamp", "", "timestamp_ntz", "now()"},
      {"current_timezone", "", "",
       [](Call& c) { return c.compiler.constant(kString, c.compiler.host.zone().name()); }},
      {"current_catalog", "", "",
       [](Call& c) {
         return c.compiler.constant(kString, c.compiler.host.current_namespace()[0]);
       }},
      {"current_schema, current_database", "", "",
       [](Call& c) {
         const Names parts = c.compiler.host.current_namespace();
         return c.compiler.constant(kString, join({parts.begin() + 1, parts.end()}, "."));
       }},
      {"uuid", "", "",
       [](Call& c) {
         c.compiler.note({.is_random = true});
         return c.sql(kString, "uuid()");
       }},
  };
}

}  // namespace nunatak::spark
