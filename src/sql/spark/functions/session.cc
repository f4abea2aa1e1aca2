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
      // There is one partition here.
      {"spark_partition_id", "", "int", "0"},
      {"monotonically_increasing_id", "", "",
       [](Call& c) {
         if (c.scope.query == nullptr) refuse("monotonically_increasing_id in this clause");
         c.compiler.note({.varies = true, .has_window = true});
         return c.sql(kLong, "row_number() OVER () - 1");
       }},
      {"uuid", "", "",
       [](Call& c) {
         c.compiler.note({.is_random = true});
         return c.sql(kString, "uuid()");
       }},
  };
}

}  // namespace nunatak::spark
