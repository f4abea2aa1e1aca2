// Files that no Iceberg library wrote: without field ids, and with types that Iceberg never writes.
#include <arrow/io/memory.h>
#include <orc/OrcFile.hh>
#include <parquet/arrow/writer.h>

#include "kernel/avro/container.h"
#include "kernel/base/limits.h"
#include "kernel/types/name_mapping.h"
#include "lake/lake.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"

namespace nunatak::test {
namespace {

void import_file(const Lake& lake, FileFormat format, int64_t rows) {
  NameMapping mapping;
  extend_mapping(mapping, lake.table().schema().fields);
  lake.change([&](Transaction& tx) {
    tx.set_properties({{std::string(kNameMappingProperty), to_json(mapping)}});
  });
  lake.commit({.added = {{.path = "/imported",
                          .format = format,
                          .record_count = rows,
                          .size_bytes = lake.bare_io->open("/imported")->size()}}});
}

void import_parquet(const Lake& lake, const Batch& batch) {
  const auto sink = unwrap(arrow::io::BufferOutputStream::Create());
  check(parquet::arrow::WriteTable(*unwrap(arrow::Table::FromRecordBatches({batch})),
                                   arrow::default_memory_pool(), sink));
  lake.bare_io->write_file("/imported", unwrap(sink->Finish())->ToString());
  import_file(lake, FileFormat::kParquet, batch->num_rows());
}

void import_avro(const Lake& lake, std::string_view fields, const std::string& record) {
  avro::ContainerWriter writer(lake.bare_io->create("/imported"), *lake.runtime,
                               str(R"({{"type": "record", "name": "r", "fields": [{}]}})", fields),
                               {}, Codec::kSnappy);
  writer.buffer() = record;
  writer.end_record();
  writer.close();
  import_file(lake, FileFormat::kAvro, 1);
}

class OrcBytes : public orc::OutputStream {
 public:
  uint64_t getLength() const override { return bytes.size(); }
  uint64_t getNaturalWriteSize() const override { return 4096; }
  const std::string& getName() const override { return bytes; }
  void write(const void* more, size_t size) override {
    bytes.append(static_cast<const char*>(more), size);
  }
  void close() override {}

  std::string bytes;
};

TEST(ForeignFiles, ParquetIsMatchedByNameThroughARename) {
  const Lake lake("id long, name string");
  const Batch batch = make_batch(
      arrow::schema({arrow::field("name", arrow::utf8()), arrow::field("id", arrow::int32())}),
      {{"ada", 3}});
  import_parquet(lake, batch);

  EXPECT_EQ(lake.rows(), "3,ada");
  lake.evolve({RenameColumn{"name", "who"}});
  EXPECT_EQ(lake.rows("who = 'ada'"), "3,ada");
}

TEST(ForeignFiles, OrcFromAnotherTimeZoneKeepsItsClockTime) {
  const Lake lake("t timestamp, code string, tiny int, absent int");
  const auto type = orc::Type::buildTypeFromString("struct<tiny:tinyint,code:char(4),t:timestamp>");
  OrcBytes out;
  orc::WriterOptions options;
  const auto writer = orc::createWriter(*type, &out, options.setTimezoneName("America/New_York"));
  const auto batch = writer->createRowBatch(1);
  const auto& columns = dynamic_cast<orc::StructVectorBatch&>(*batch).fields;
  std::string code = "ab";
  dynamic_cast<orc::LongVectorBatch&>(*columns[0]).data[0] = -7;
  dynamic_cast<orc::StringVectorBatch&>(*columns[1]).data[0] = code.data();
  dynamic_cast<orc::StringVectorBatch&>(*columns[1]).length[0] = 2;
  // Noon in summer there, which is 16:00 UTC.
  dynamic_cast<orc::TimestampVectorBatch&>(*columns[2]).data[0] =
      value_of("timestamp", "2021-07-01 16:00:00").integer() / 1'000'000;
  dynamic_cast<orc::TimestampVectorBatch&>(*columns[2]).nanoseconds[0] = 1'999;
  batch->numElements = 1;
  writer->add(*batch);
  writer->close();
  lake.bare_io->write_file("/imported", out.bytes);
  import_file(lake, FileFormat::kOrc, 1);

  EXPECT_EQ(lake.rows("code = 'ab' AND t BETWEEN '2021-07-01 12:00:00' AND '2021-07-01 12:00:01'"),
            "2021-07-01T12:00:00.000001,ab,-7,null");
}

TEST(ForeignFiles, AvroHasMoreLogicalTypes) {
  const Lake lake(
      "mood string, t timestamp, clock time, d decimal(9, 2), u uuid, m map<string, long>");
  const std::string uuid = "f0000000-0000-0000-0000-000000000001";
  std::string record;
  for (const int number : {1, 42, 1, 0, -1, 1500}) avro::write_long(record, number);
  avro::write_bytes(record, "\x80");
  avro::write_bytes(record, uuid);
  for (const int number : {-1, 3}) avro::write_long(record, number);  // One entry, of three bytes.
  avro::write_bytes(record, "k");
  for (const int number : {5, 0}) avro::write_long(record, number);
  import_avro(lake, R"(
      {"name": "ignored", "type": ["string", "long"]},
      {"name": "mood", "type": {"type": "enum", "name": "e", "symbols": ["sad", "glad"]}},
      {"name": "t", "type": [{"type": "long", "logicalType": "timestamp-millis"}, "null"]},
      {"name": "clock", "type": {"type": "int", "logicalType": "time-millis"}},
      {"name": "d", "type": {"type": "bytes", "logicalType": "decimal", "precision": 4, "scale": 2}},
      {"name": "u", "type": {"type": "string", "logicalType": "uuid"}},
      {"name": "m", "type": {"type": "map", "values": "int"}})",
              record);

  EXPECT_EQ(lake.rows(),
            "glad,1969-12-31T23:59:59.999000,00:00:01.500000,-1.28," + uuid + R"(,{"k":5})");
}

TEST(ForeignFiles, AvroUnionsWithNoCommonTypeAreRefusedByName) {
  const Lake lake("either long");
  import_avro(lake, R"({"name": "either", "type": [{"type": "array", "items": "int"}, "long"]})",
              "\x02\x02");
  EXPECT_TRUE(fails(kUnsupported, "union", [&] { lake.rows(); }));
}

TEST(ForeignFiles, AnIdentityColumnThatAFileLacksComesFromItsPartition) {
  for (const std::string& format : kFormats) {
    const Lake lake("id long, city string", "city");
    DataFile file = lake.write_file({lake.table().schema().fields[0]}, {{1}, {2}}, format);
    file.partition = {"oslo"};
    lake.commit({.added = {file}});
    EXPECT_EQ(lake.rows("city = 'oslo' AND id > 1"), "2,oslo") << format;
    EXPECT_EQ(show(lake.scan("true", {"city"})), "oslo oslo") << format;
  }
}

TEST(ForeignFiles, ThatNestPastTheLimitAreRefused) {
  constexpr int kDepth = 2 * kMaxNesting;
  const Lake of_parquet("id long");
  auto type = arrow::int32();
  for (int i = 0; i < kDepth; ++i) type = arrow::struct_({arrow::field("s", type)});
  import_parquet(of_parquet, make_batch(arrow::schema({arrow::field("id", type)}), {{kNull}}));
  expect_limit(500, kCorrupt, [&] { of_parquet.rows(); });

  const Lake of_orc("id long");
  const auto orc_type =
      orc::Type::buildTypeFromString(repeated("struct<s:", kDepth) + "int" + repeated(">", kDepth));
  OrcBytes out;
  orc::createWriter(*orc_type, &out, {})->close();
  of_orc.bare_io->write_file("/imported", out.bytes);
  import_file(of_orc, FileFormat::kOrc, -1);
  expect_limit(500, kCorrupt, [&] { of_orc.rows(); });
}

}  // namespace
}  // namespace nunatak::test
