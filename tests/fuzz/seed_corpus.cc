// Writes each fuzzer's first inputs to ROOT/NAME/.
#include "fuzz/seed_corpus.h"

#include "fuzz/fuzzing.h"
#include "kernel/avro/container.h"
#include "kernel/base/error.h"
#include "kernel/commit/refs.h"
#include "kernel/metadata/evolution.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/metadata_json.h"
#include "kernel/puffin/deletion_vector.h"
#include "kernel/types/geospatial/geometry.h"
#include "kernel/types/variant/variant_builder.h"
#include "support/memory_io.h"
#include "support/memory_table.h"

namespace nunatak::test {
namespace {

void add_avro(Corpus& corpus, FileIO& io, const std::string& path) {
  corpus.add("avro", io.read_file(path, SIZE_MAX));
  const std::string schema = avro::ContainerReader(io.open(path)).metadata().at("avro.schema");
  corpus.add("avro", schema + std::string(kRecordsFollow) + AvroRecords::read(io, path).bytes);
}

void add_table(Corpus& corpus, int version, const char* codec) {
  const MemoryTable table(kFuzzSchema, kFuzzPartitioning,
                          {{"format-version", "3"}, {"write.manifest.compression-codec", codec}});
  const Row row{true, 1, 2, 1.5, 2.5, Int128{314}, 4, 5, 6, 7, 8, "abc"};
  const DataFile file = table.append("a", {row});
  const MetadataPtr first = table.metadata();
  table.add({version == 3 ? deletion_vector("v", 4, file)
                          : equality_deletes(*first, first->spec(), "e", {2, 12}, {row})});
  const std::string folder = metadata_folder(*first);
  for (const std::string& name : table.bare_io->list(folder)) {
    if (name.ends_with(".avro")) add_avro(corpus, *table.bare_io, folder + "/" + name);
  }

  table.update(create_ref(*first, "tag", true, {.retention = {.max_ref_age_ms = 5}}));
  table.update({update::AddSortOrder{parse_sort_order(first->schema(), "s DESC, day(tz)")},
                update::SetDefaultSortOrder{},
                update::SetProperties{
                    {{"schema.name-mapping.default", R"([{"field-id":1,"names":["b"]}])"}}}});
  TableMetadata last =
      *table.evolve({AddColumn{"k", TypeId::kDate, "p", true, "doc", "2020-02-29"}});
  last.format_version = version;
  corpus.add("metadata", to_json(last));
  corpus.add("metadata", compress(Codec::kGzip, to_json(last)));
}

void add_oldest_metadata(Corpus& corpus) {
  corpus.add("metadata", R"({"format-version":1,"location":"t","last-updated-ms":1,
    "last-column-id":5,"schema":{"type":"struct","fields":[{"id":1,"name":"a","required":false,
    "type":{"type":"struct","fields":[{"id":2,"name":"m","required":false,"type":{"type":"map",
    "key-id":3,"key":"uuid","value-id":4,"value":{"type":"list","element-id":5,"element":"float",
    "element-required":false},"value-required":true}}]},"initial-default":{"2":{"keys":
    ["00112233-4455-6677-8899-aabbccddeeff"],"values":[[1.5,null]]}}}]},"partition-spec":
    [{"name":"z","transform":"zorder","source-ids":[1,2]}],"current-snapshot-id":1,
    "snapshots":[{"snapshot-id":1,"timestamp-ms":1,"manifests":["m"]}],"statistics":[{}]})");
}

void add_vectors(Corpus& corpus) {
  for (const auto& [count, step] :
       {std::pair<int, int64_t>{0, 1}, {5, 16'300}, {70'000, 1}, {4200, 2}, {6, 3'000'000'000}}) {
    PositionSet positions;
    for (int i = 0; i < count; ++i) positions.add(i * step);
    const auto io = make_memory_io();
    DeletionVectorWriter writer(io->create("v"));
    const BlobPlace place = writer.add("a", positions);
    writer.close();
    corpus.add("puffin", io->open("v")->read(place.offset, place.size));
    corpus.add("puffin", positions.serialize());
  }
}

void add_texts(Corpus& corpus) {
  for (const std::string_view text : std::initializer_list<std::string_view>{
           kFuzzSchema,
           kFuzzPartitioning,
           "i = 1 AND (l <> -2 OR NOT f <= 1.5e3) AND n BETWEEN 0.001 AND 99999999999",
           "s LIKE 'a!%b_%' ESCAPE '!' OR s NOT IN ('x', NULL) OR p.q IS NOT NULL",
           "day > DATE '1969-12-31' AND ts < TIMESTAMP '+200000-01-01 00:00:00.5' AND t = '10:00'",
           "tz >= TIMESTAMPTZ '2020-01-01T00:00:00-08:00' OR ns = '1700-01-01 00:00:00.000000001'",
           "u = UUID '00112233-4455-6677-8899-aabbccddeeff' OR y > X'00FF' OR d IS NAN OR \"b\"",
           "map<string, struct<`a b`: timestamp with time zone not null comment 'c', v: char(3)>>",
           "geometry(srid:4326)",
           "g geography(EPSG:4269, karney), v variant",
           "NOT intersects_box(y, 170, -10.5, -170, 1e1)",
           "hours(tz) AS h, bucket[8](u), void(l)",
           "s DESC NULLS FIRST, truncate(l, 10) ASC",
           "a.\"b.\"\"c\".`d`",
           "2024-02-29T23:59:59.999999+01:00",
           "-12.50e-1",
           "0x00ff",
       }) {
    corpus.add("predicate", text);
  }
}

void add_variants(Corpus& corpus) {
  for (const std::string_view json :
       {R"({"a": [1, -300, 1e10, 12.50, null, true], "b": {"a": "text", "": {}}})",
        "[123456789012345678901234567890, 5000000000, 0.123456789012, []]", R"("\u00e9")"}) {
    const Value variant = parse_variant(json);
    const std::string& metadata = variant.list()[0].bytes();
    corpus.add("variant", json);
    corpus.add("variant",
               static_cast<char>(metadata.size()) + metadata + variant.list()[1].bytes());
  }
  corpus.add("variant", "$.a[0]['b c']");
}

void add_geometries(Corpus& corpus) {
  for (const std::string_view text :
       {"POINT ZM (1 2 3 4)", "LINESTRING (170 10, -170 60, 10 60)", "MULTIPOINT (1 2, EMPTY)",
        "MULTIPOLYGON (((0 80, 120 80, -120 80, 0 80), EMPTY))",
        "GEOMETRYCOLLECTION (POINT M (1 2 3), MULTILINESTRING Z ((0 0 1, 1 1 1)))"}) {
    corpus.add("wkb", text);
    corpus.add("wkb", parse_geometry(TypeId::kGeometry, text));
  }
}

}  // namespace
}  // namespace nunatak::test

int main(int count, char** arguments) {
  using namespace nunatak::test;
  if (count != 3) {
    std::fputs("usage: seed_corpus ROOT SQL_SCRIPTS\n", stderr);
    return 2;
  }
  Corpus corpus(arguments[1]);
  add_table(corpus, 1, "snappy");
  add_table(corpus, 2, "zstd");
  add_table(corpus, 3, "gzip");
  add_table(corpus, 3, "none");
  add_oldest_metadata(corpus);
  add_vectors(corpus);
  add_texts(corpus);
  add_variants(corpus);
  add_geometries(corpus);
  add_pages(corpus);
  add_csv(corpus);
  add_statements(corpus, arguments[2]);
}
