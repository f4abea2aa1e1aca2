#include "kernel/avro/container.h"
#include "kernel/manifest/entry_schema.h"
#include "kernel/manifest/manifest_reader.h"
#include "kernel/types/avro_types.h"
#include "support/expectations.h"
#include "support/memory_table.h"

namespace nunatak::test {
namespace {

using List = Value::List;

// A map is an array of pairs here, since a map's key cannot be declared optional.
Fields loose_fields(const Fields& partition) {
  using namespace entry_id;
  using enum TypeId;
  const Type pair = Type::struct_of({{121, "key", kInt}, {122, "value", kLong}});
  const Fields file{{kFilePath, "file_path", kString},
                    {kFileFormat, "file_format", kString},
                    {kNullCounts, "null_value_counts", Type::list_of({9000, "pair", pair})},
                    {kPartition, "partition", Type::struct_of(partition)},
                    {kRecordCount, "record_count", kLong},
                    {kFileSize, "file_size_in_bytes", kLong}};
  return {{kStatus, "status", kInt}, {kDataFile, "data_file", Type::struct_of(file)}};
}

std::vector<DataFile> round_trip(const List& files, const std::string& partition_by = "a") {
  const MemoryTable table("a long, b long", partition_by);
  const Fields fields = loose_fields(table.metadata()->partition_fields(table.metadata()->spec()));
  avro::ContainerWriter writer(table.bare_io->create("/m.avro"), *table.runtime,
                               to_avro_schema(fields, "entry"), {}, Codec::kZstd);
  for (const Value& file : files) {
    encode_avro(writer.buffer(), fields[0], 1);
    encode_avro(writer.buffer(), fields[1], file);
    writer.end_record();
  }
  const ManifestFile listed{.path = "/m.avro", .length = writer.close(), .sequence_number = 1};
  std::vector<DataFile> found;
  for (ManifestReader reader(table.context, *table.metadata(), listed); reader.next();) {
    found.push_back(reader.whole_entry().file);
  }
  return found;
}

Value file(Value path, Value partition, Value null_counts = {}) {
  return Value(List{path, "PARQUET", null_counts, Value(List{partition}), 10, 100});
}

TEST(LooseManifest, IsReadWithItsNullMetricsUnknown) {
  const List counts{Value(List{1, Value()}), Value(), Value(List{2, 3})};

  const auto files = round_trip({file("x", 7, Value(counts)), file("y", {})});

  ASSERT_EQ(files.size(), 2);
  EXPECT_EQ(files[0].path, "x");
  EXPECT_TRUE(files[0].partition == List{7});
  EXPECT_TRUE((files[0].metrics == std::vector<ColumnMetrics>{{.field_id = 2, .nulls = 3}}));
  EXPECT_EQ(files[1].record_count, 10);
  EXPECT_TRUE(files[1].partition.at(0).is_null());
}

TEST(LooseManifest, NeedsAPartitionOnlyIfTheTableHasSome) {
  const Value without_partition(List{"x", "PARQUET", Value(), Value(), 10, 100});

  EXPECT_EQ(round_trip({without_partition}, "").at(0).record_count, 10);
  EXPECT_ERROR(kCorrupt, "partition is null", round_trip({without_partition}));
}

TEST(LooseManifest, CannotLeaveOutAFileOrItsPath) {
  EXPECT_ERROR(kCorrupt, "/m.avro: an entry's file or partition is null", round_trip({Value()}));
  EXPECT_ERROR(kCorrupt, "file_path is null", round_trip({file("x", 7), file({}, 7)}));
}

}  // namespace
}  // namespace nunatak::test
