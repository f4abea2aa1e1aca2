// Avro containers, schemas and values, and the manifests and manifest lists made of them.
#include "fuzz/fuzzing.h"
#include "kernel/avro/container.h"
#include "kernel/manifest/manifest_list.h"
#include "kernel/manifest/manifest_reader.h"
#include "kernel/plan/delete_index.h"
#include "kernel/plan/file_stats.h"
#include "kernel/types/avro_types.h"
#include "support/memory_io.h"
#include "support/memory_table.h"

namespace nunatak::test {
namespace {

// Few mutations of a whole file keep its lengths and sync markers right, so an input may instead
// be what goes inside one.
void store(const Context& context, const std::string& path, std::string_view input) {
  const size_t mark = input.find(kRecordsFollow);
  if (input.starts_with("Obj") || mark == input.npos) return context.io->write_file(path, input);
  avro::ContainerWriter file(context.io->create(path), *context.runtime,
                             std::string(input.substr(0, mark)), {}, Codec::kNone);
  file.buffer() = input.substr(mark + kRecordsFollow.size());
  file.end_record();
  file.close();
}

void read_values(const Context& context, const std::string& path) {
  const AvroRecords records = AvroRecords::read(*context.io, path);
  avro::Decoder decoder(records.bytes);
  for (int64_t i = 0; i < records.count; ++i) {
    avro::Decoder skipper = decoder;
    decode_avro(*records.schema, decoder);
    avro::skip(*records.schema, skipper);
    require(skipper.position() == decoder.position(), "skipping and decoding take the same bytes");
  }
}

void read_entries(const Context& context, const PlanRequest& request, const ManifestFile& listed) {
  DeleteIndex deletes(request.table);
  for (ManifestReader reader(context, *request.table, listed); reader.next();) {
    const ManifestEntry entry = reader.whole_entry();
    may_match(request.filter, *request.table, entry.file);
    if (listed.has_deletes) deletes.add(entry);
    deletes.deletes_for(entry, [&](int id) { return reader.metrics_of(id); });
  }
}

void fuzz(std::string_view input) {
  static const PlanRequest kRequest =
      MemoryTable(kFuzzSchema, kFuzzPartitioning, {{"format-version", "3"}})
          .request("i = 1 OR s LIKE 'abc%' OR ts < '2020-01-01' OR f > 1 OR n = 2 OR d < 3");
  const Context context(make_memory_io(), std::make_shared<SeededRuntime>());
  const std::string path = "input.avro";
  store(context, path, input);
  if (!is_accepted([&] { context.manifests->get(*context.io, path); })) return;

  is_accepted([&] { read_values(context, path); });
  is_accepted([&] {
    const Snapshot snapshot{.manifest_list = path};
    for (const ManifestFile& listed : read_manifest_list(context, *kRequest.table, &snapshot)) {
      match_manifest(kRequest.filter, *kRequest.table, listed);
    }
  });
  for (const bool has_deletes : {false, true}) {
    const ManifestFile listed{
        .path = path, .has_deletes = has_deletes, .sequence_number = 3, .first_row_id = 10};
    is_accepted([&] { read_entries(context, kRequest, listed); });
  }
}

}  // namespace
}  // namespace nunatak::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  nunatak::test::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
