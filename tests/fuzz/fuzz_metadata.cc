// Table metadata JSON, plain and gzipped, and what is derived from it.
#include "fuzz/fuzzing.h"
#include "kernel/metadata/evolution.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/metadata_json.h"
#include "kernel/metadata/properties.h"
#include "kernel/types/avro_types.h"
#include "support/memory_io.h"

namespace nunatak::test {
namespace {

void fuzz(std::string_view input) {
  const auto io = make_memory_io();
  io->write_file("input.json", input);
  MetadataPtr table;
  if (!is_accepted([&] { table = read_metadata(*io, "input.json"); })) return;

  const std::string written = to_json(*table);
  require(to_json(parse_metadata(written)) == written, "what we write reads back the same");

  table->ancestry(table->head());
  table->all_partition_fields();
  describe_spec(table->schema(), table->spec());
  describe_sort_order(table->schema(), table->sort_order());
  walk(table->schema().fields, [](const FieldPath& path) { initial_default_of(*path.back()); });
  is_accepted([&] { table->snapshot_as_of(0); });
  is_accepted([&] { validate_properties(table->properties); });
  is_accepted([&] { to_avro_schema(table->schema().fields, "row"); });
  is_accepted([&] { next_metadata_location(*table, table->location, "uuid"); });
  is_accepted([&] {
    const Updates updates = evolve_schema(*table, {AddColumn{"added", TypeId::kInt}}, false);
    apply_updates(*table, "input.json", updates, 0);
  });
}

}  // namespace
}  // namespace nunatak::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  nunatak::test::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
