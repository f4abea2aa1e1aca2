// Table properties shape the files, as the formats' own libraries see them.
#include <arrow/io/memory.h>
#include <orc/OrcFile.hh>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include "kernel/avro/container.h"
#include "kernel/base/text.h"
#include "kernel/types/values.h"
#include "lake/random_values.h"

namespace nunatak::test {
namespace {

std::shared_ptr<parquet::FileMetaData> parquet_footer(const Lake& lake, const DataFile& file) {
  return parquet::ReadMetaData(std::make_shared<arrow::io::BufferReader>(
      arrow::Buffer::FromString(lake.bytes_of_file(file.path))));
}

class OrcInput : public orc::InputStream {
 public:
  explicit OrcInput(std::string bytes) : bytes_(std::move(bytes)) {}
  uint64_t getLength() const override { return bytes_.size(); }
  uint64_t getNaturalReadSize() const override { return 4096; }
  const std::string& getName() const override { return bytes_; }
  void read(void* out, uint64_t size, uint64_t offset) override {
    bytes_.copy(static_cast<char*>(out), size, offset);
  }

 private:
  std::string bytes_;
};

std::unique_ptr<orc::Reader> orc_reader(const Lake& lake, const DataFile& file) {
  return orc::createReader(std::make_unique<OrcInput>(lake.bytes_of_file(file.path)), {});
}

std::string codec_of(const Lake& lake, const DataFile& file) {
  if (file.format == FileFormat::kOrc) {
    return orc::compressionKindToString(orc_reader(lake, file)->getCompression());
  }
  if (file.format == FileFormat::kAvro) {
    return avro::ContainerReader(lake.bare_io->open(file.path)).metadata().at("avro.codec");
  }
  return arrow::util::Codec::GetCodecAsString(
      parquet_footer(lake, file)->RowGroup(0)->ColumnChunk(0)->compression());
}

// They hardly compress.
Records noisy_rows(int64_t count) {
  RandomValues random(1);
  return numbered(count, [&](int64_t) { return Row{random.below(INT64_MAX)}; });
}

TEST(WriteProperties, Codecs) {
  const std::vector<std::array<std::string, 3>> cases{
      {"parquet", "zstd", "zstd"},     {"parquet", "gzip", "gzip"},
      {"parquet", "SNAPPY", "snappy"}, {"parquet", "uncompressed", "uncompressed"},
      {"parquet", "brotli", "brotli"}, {"orc", "zlib", "zlib"},
      {"orc", "zstd", "zstd"},         {"orc", "snappy", "snappy"},
      {"orc", "lz4", "lz4"},           {"orc", "none", "none"},
      {"avro", "gzip", "deflate"},     {"avro", "zstd", "zstandard"},
      {"avro", "snappy", "snappy"},    {"avro", "uncompressed", "null"}};
  for (const auto& [format, codec, recorded] : cases) {
    const Lake lake(
        "id long", "",
        {{"write.format.default", format}, {"write." + format + ".compression-codec", codec}});
    lake.append(numbered(100));
    EXPECT_EQ(codec_of(lake, lake.files().at(0)), recorded) << format;
    EXPECT_TRUE(same_rows(read(lake.scan()), numbered(100))) << format << " " << codec;
  }
  for (const std::string& format : kFormats) {
    const Lake lake(
        "id long", "",
        {{"write.format.default", format}, {"write." + format + ".compression-codec", "rar"}});
    EXPECT_ANY_THROW(lake.append({{1}})) << format;
    EXPECT_FALSE(lake.table().current_snapshot());
  }
}

TEST(WriteProperties, DeleteFilesHaveTheirOwnFormatAndCodec) {
  Properties properties = write_mode(2, "merge-on-read");
  properties.insert(
      {{"write.delete.format.default", "orc"}, {"write.delete.orc.compression-codec", "snappy"}});
  const Lake lake("id long", "", properties);
  lake.append(numbered(4));
  lake.delete_where("id = 1");
  lake.delete_keys({"id"}, {{2}});
  for (const Content content : {Content::kPositionDeletes, Content::kEqualityDeletes}) {
    ASSERT_EQ(lake.files(content).at(0).format, FileFormat::kOrc);
    EXPECT_EQ(codec_of(lake, lake.files(content)[0]), "snappy");
  }
  EXPECT_EQ(lake.rows(), "0 3");
}

TEST(WriteProperties, FileSize) {
  constexpr int64_t kTarget = 400'000;
  const Records rows = noisy_rows(200'000);
  for (const std::string& format : kFormats) {
    const Lake lake("id long, noise long", "",
                    {{"write.format.default", format},
                     {"write.target-file-size-bytes", std::to_string(kTarget)}});
    lake.append(rows);
    std::vector<int64_t> sizes;
    for (const DataFile& file : lake.files()) {
      EXPECT_EQ(file.size_bytes, std::ssize(lake.bytes_of_file(file.path)));
      sizes.push_back(file.size_bytes);
    }
    std::ranges::sort(sizes);
    ASSERT_GT(sizes.size(), 2) << format;
    EXPECT_GT(sizes[1], kTarget / 2) << format;
    EXPECT_LT(sizes.back(), kTarget * 3 / 2) << format;
    EXPECT_EQ(lake.scan().count(), 200'000);
  }
}

TEST(WriteProperties, ParquetRowGroupsAndBloomFilters) {
  const Lake lake("id long, noise long", "",
                  {{"write.parquet.row-group-size-bytes", "100000"},
                   {"write.parquet.bloom-filter-enabled.column.noise", "true"}});
  lake.append(noisy_rows(40'000));
  const DataFile file = lake.files().at(0);
  const auto footer = parquet_footer(lake, file);

  ASSERT_GT(footer->num_row_groups(), 2);
  ASSERT_EQ(std::ssize(file.split_offsets), footer->num_row_groups());
  for (int i = 0; i < footer->num_row_groups(); ++i) {
    const auto group = footer->RowGroup(i);
    EXPECT_EQ(group->file_offset(), file.split_offsets[i]);
    EXPECT_LT(group->total_compressed_size(), 200'000);
    EXPECT_FALSE(group->ColumnChunk(0)->bloom_filter_offset());
    EXPECT_TRUE(group->ColumnChunk(1)->bloom_filter_offset());
  }
}

TEST(WriteProperties, OrcStripesBloomFiltersAndAttributes) {
  const Lake lake("id long not null, noise long, s struct<u: uuid>", "",
                  {{"write.format.default", "orc"},
                   {"write.orc.stripe-size-bytes", "100000"},
                   {"write.orc.bloom.filter.columns", "noise, s.u"}});
  const Fields fields = lake.table().schema().fields;
  lake.change(
      [&](Transaction& tx) { tx.append(stream_of({fields[0], fields[1]}, noisy_rows(60'000))); });
  const DataFile file = lake.files().at(0);
  const auto reader = orc_reader(lake, file);

  ASSERT_GT(reader->getNumberOfStripes(), 2);
  ASSERT_EQ(file.split_offsets.size(), reader->getNumberOfStripes());
  for (size_t i = 0; i < file.split_offsets.size(); ++i) {
    EXPECT_EQ(reader->getStripe(i)->getOffset(), file.split_offsets[i]);
  }
  std::vector<uint32_t> filtered;
  for (const auto& [column, index] : reader->getBloomFilters(0, {})) filtered.push_back(column);
  EXPECT_EQ(filtered, (std::vector<uint32_t>{2, 4}));
  const orc::Type& uuid = *reader->getType().getTypeByColumnId(4);
  EXPECT_EQ(uuid.getAttributeValue("iceberg.id"), "4");
  EXPECT_EQ(uuid.getAttributeValue("iceberg.binary-type"), "UUID");
  EXPECT_EQ(reader->getType().getSubtype(0)->getAttributeValue("iceberg.required"), "true");
}

TEST(WriteProperties, MetricsModes) {
  const std::string text = "abcdefghijklmnopqrstuvwxyz";
  for (const std::string& format : kFormats) {
    SCOPED_TRACE(format);
    const Lake lake("a string, b string, c string, d string, f double", "",
                    {{"write.format.default", format},
                     {"write.metadata.metrics.default", "truncate(2)"},
                     {"write.metadata.metrics.column.b", "none"},
                     {"write.metadata.metrics.column.c", "counts"},
                     {"write.metadata.metrics.column.d", "full"}});
    lake.append({{text, text, text, text, NAN}, {kNull, kNull, kNull, kNull, -0.0}, Row(5)});
    const auto metrics = [file = lake.files().at(0)](int id) {
      ColumnMetrics column = file.metrics_of(id);
      column.size.reset();
      return column;
    };
    const std::string zero = encode_bound(TypeId::kDouble, -0.0);
    EXPECT_EQ(metrics(1), (ColumnMetrics{1, {}, 3, 2, {}, "ab", "ac"}));
    EXPECT_EQ(metrics(2), (ColumnMetrics{2}));
    EXPECT_EQ(metrics(3), (ColumnMetrics{3, {}, 3, 2}));
    EXPECT_EQ(metrics(4), (ColumnMetrics{4, {}, 3, 2, {}, text, text}));
    EXPECT_EQ(metrics(5), (ColumnMetrics{5, {}, 3, 1, 1, zero, zero}));
  }
}

TEST(WriteProperties, SortOrder) {
  const Lake lake("a int, b double");
  const Table table =
      lake.change([](Transaction& tx) { tx.set_sort_order("truncate(10, a) DESC NULLS LAST, b"); });
  const Records sorted{{11, kNull}, {19, -1.0}, {10, 2.0}, {12, NAN}, {3, 0.0}, {kNull, -5.0}};
  lake.append({sorted[3], sorted[5], sorted[0], sorted[4], sorted[2], sorted[1]});
  EXPECT_TRUE(read(lake.scan()) == sorted);
  EXPECT_EQ(lake.files().at(0).sort_order_id, table.sort_order().id);
}

TEST(WriteProperties, Locations) {
  const Lake lake("id long, city string", "city",
                  {{"write.data.path", "/rows/"}, {"write.metadata.path", "/lists"}});
  const Table table = lake.append({{1, "a/b"}});
  EXPECT_TRUE(lake.files().at(0).path.starts_with("/rows/city=a%2Fb/"));
  EXPECT_TRUE(table.metadata_location().starts_with("/lists/"));
  EXPECT_TRUE(table.current_snapshot()->manifest_list.starts_with("/lists/"));

  lake.change([&](Transaction& tx) {
    tx.set_properties({{"write.object-storage.enabled", "true"}});
    tx.overwrite({}, lake.stream({{2, "c"}}));
  });
  const std::vector<std::string> parts = split(lake.files().at(0).path, '/');
  ASSERT_EQ(parts.size(), 10);
  EXPECT_EQ((parts[2] + parts[3] + parts[4] + parts[5]).find_first_not_of("01"), std::string::npos);
  EXPECT_EQ(parts[7] + "/" + parts[8], "t/city=c");
}

TEST(WriteProperties, ManifestsMergeAndOldMetadataGoes) {
  for (const bool merge : {true, false}) {
    const Lake lake("id long", "",
                    {{"commit.manifest-merge.enabled", merge ? "true" : "false"},
                     {"commit.manifest.min-count-to-merge", "3"},
                     {"write.metadata.previous-versions-max", "2"},
                     {"write.metadata.delete-after-commit.enabled", merge ? "true" : "false"}});
    for (const Row& row : numbered(7)) lake.append({row});
    const auto metadata_files = std::ranges::count_if(
        lake.stored_paths(), [](const std::string& path) { return path.ends_with(".json"); });

    EXPECT_EQ(lake.table().inspect("manifests").count(), merge ? 1 : 7);
    EXPECT_EQ(lake.table().inspect("metadata_log_entries").count(), 3);
    EXPECT_EQ(metadata_files, merge ? 3 : 8);
    EXPECT_EQ(lake.rows(), "0 1 2 3 4 5 6");
  }
}

}  // namespace
}  // namespace nunatak::test
