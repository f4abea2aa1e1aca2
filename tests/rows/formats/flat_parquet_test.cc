// Our own Parquet decoders and encoders, against Arrow's.
#include <arrow/io/memory.h>
#include <parquet/arrow/writer.h>
#include <parquet/statistics.h>

#include "kernel/avro/binary.h"
#include "lake/lake.h"
#include "lake/random_values.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/arrow/convert.h"
#include "rows/arrow/row_keys.h"
#include "rows/formats/parquet/parquet_file.h"
#include "rows/formats/parquet/parquet_runs.h"
#include "rows/formats/parquet/parquet_schema.h"
#include "support/memory_io.h"

namespace nunatak::test {
namespace {

using parquet::Encoding;
using Builder = parquet::WriterProperties::Builder;

Fields fields_of(std::string_view text) {
  Fields fields = Schema::parse(text).fields;
  int last_id = 0;
  assign_ids(fields, last_id);
  return fields;
}

const Fields kFields = fields_of(
    "i int, l long, f float, d double, s string, b binary, small decimal(9, 2), "
    "middle decimal(18, 0), large decimal(30, 4), day date, t timestamptz, flag boolean, u uuid, "
    "x fixed(3), needed long not null, text string not null");

// Each column has stretches of nulls, of one value, of a few values and of any.
Batch random_batch(RandomValues& random, int64_t count) {
  Records rows(count);
  for (const Field& field : kFields) {
    for (int64_t row = 0; row < count;) {
      std::vector<Value> few(random.pick<int>({1, 1, 3, 40}));
      for (Value& value : few)
        value = random.one_in(2) ? random.value(field) : random.value(field.type);
      const bool is_any = random.one_in(4);
      for (int64_t left = random.below(count / 3); left >= 0 && row < count; --left) {
        rows[row++].push_back(is_any ? random.value(field) : random.pick(few));
      }
    }
  }
  return make_batch(to_arrow(kFields), rows);
}

std::string written_by_arrow(const Batch& batch, Builder& settings) {
  const auto sink = unwrap(arrow::io::BufferOutputStream::Create());
  check(parquet::arrow::WriteTable(*unwrap(arrow::Table::FromRecordBatches({batch})),
                                   arrow::default_memory_pool(), sink, INT32_MAX,
                                   settings.enable_store_decimal_as_integer()->build()));
  return unwrap(sink->Finish())->ToString();
}

std::unique_ptr<parquet::ParquetFileReader> opened_by_arrow(const std::string& bytes) {
  return parquet::ParquetFileReader::Open(
      std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(bytes)),
      reader_properties());
}

Batch read_by_arrow(const std::string& bytes) {
  const auto reader = unwrap(
      parquet::arrow::FileReader::Make(arrow::default_memory_pool(), opened_by_arrow(bytes)));
  return unwrap(unwrap(reader->ReadTable())->CombineChunksToBatch());
}

std::unique_ptr<FileReader> opened_by_us(const std::string& bytes) {
  const auto io = make_memory_io();
  io->write_file("/file", bytes);
  return open_parquet(io->open("/file"));
}

// By the position of their first row.
std::map<int64_t, Batch> read_by_us(const FileReader& file, const Fields& fields = {},
                                    std::string_view filter = "true") {
  const ReadRequest request{file.columns(), bind_filter(Expression::parse(filter), fields), fields};
  std::map<int64_t, Batch> batches;
  for (size_t segment = 0; segment < file.segment_count(); ++segment) {
    file.read(segment, request, [&](const Batch& batch, int64_t first_row) {
      for (const ArrayPtr& column : batch->columns()) {
        check(column->type_id() == arrow::Type::STRING
                  ? unwrap(column->View(arrow::binary()))->ValidateFull()
                  : column->Validate());
      }
      EXPECT_TRUE(batches.emplace(first_row, batch).second);
    });
  }
  return batches;
}

// Gives the number of rows.
int64_t expect_slices_of(const Batch& whole, const std::map<int64_t, Batch>& batches) {
  const auto options = arrow::EqualOptions().nans_equal(true).signed_zeros_equal(false);
  int64_t rows = 0;
  for (const auto& [first_row, batch] : batches) {
    EXPECT_GE(first_row, rows);
    rows += batch->num_rows();
    for (int i = 0; i < whole->num_columns(); ++i) {
      const ArrayPtr expected = whole->column(i)->Slice(first_row, batch->num_rows());
      EXPECT_TRUE(plain_array(batch->column(i))->Equals(expected, options))
          << whole->column_name(i) << " from row " << first_row;
    }
  }
  return rows;
}

void choose_settings(RandomValues& random, Builder& settings) {
  using Codec = arrow::Compression;
  settings
      .compression(random.pick<Codec::type>(
          {Codec::UNCOMPRESSED, Codec::ZSTD, Codec::SNAPPY, Codec::GZIP, Codec::LZ4}))
      ->data_page_version(random.one_in(2) ? parquet::ParquetDataPageVersion::V1
                                           : parquet::ParquetDataPageVersion::V2)
      ->max_rows_per_page(random.pick<int>({7, 500, 20'000}))
      ->dictionary_pagesize_limit(random.pick<int>({100, 1 << 20}));
  random.one_in(2) ? settings.enable_write_page_index() : settings.disable_write_page_index();
  if (random.one_in(2)) return;
  settings.disable_dictionary();
  if (random.one_in(2)) return;
  settings.encoding("i", Encoding::DELTA_BINARY_PACKED)
      ->encoding("middle", Encoding::DELTA_BINARY_PACKED)
      ->encoding("l", Encoding::BYTE_STREAM_SPLIT)
      ->encoding("d", Encoding::BYTE_STREAM_SPLIT)
      ->encoding("s", Encoding::DELTA_BYTE_ARRAY)
      ->encoding("b", Encoding::DELTA_LENGTH_BYTE_ARRAY);
}

TEST(FlatParquet, ReadsWhatArrowWrites) {
  for (int seed = 0; seed < 8; ++seed) {
    RandomValues random(seed);
    const Batch batch = random_batch(random, seed == 0 ? 5000 : 300);
    for (int i = 0; i < 8; ++i) {
      SCOPED_TRACE(str("seed {}, settings {}", seed, i));
      Builder settings;
      choose_settings(random, settings);
      const auto batches = read_by_us(*opened_by_us(written_by_arrow(batch, settings)));
      EXPECT_EQ(expect_slices_of(batch, batches), batch->num_rows());
    }
  }
}

std::string bounds_in(const parquet::EncodedStatistics& statistics) {
  return str("{} {}..{}, {} nulls", statistics.has_min && statistics.has_max,
             statistics.has_max ? statistics.min() : "", statistics.has_min ? statistics.max() : "",
             statistics.null_count);
}

// With pages of as many rows, Arrow's writer must give the same statistics.
void expect_same_statistics(const std::string& ours, const std::string& theirs) {
  const auto our_file = opened_by_arrow(ours);
  const auto their_file = opened_by_arrow(theirs);
  for (int leaf = 0; leaf < std::ssize(kFields); ++leaf) {
    const auto describe = [&](parquet::ParquetFileReader& file) {
      const auto chunk = file.metadata()->RowGroup(0)->ColumnChunk(leaf);
      const auto indexes = file.GetPageIndexReader()->RowGroup(0);
      const auto bounds = indexes->GetColumnIndex(leaf);
      std::vector<std::string> lines{bounds_in(*chunk->encoded_statistics())};
      const auto pages = pages_of(*indexes, leaf, chunk->num_values());
      for (size_t i = 0; i < pages.size(); ++i) {
        lines.push_back(std::to_string(pages[i].first_row_index));
        if (!bounds) continue;
        lines.push_back(str("{}..{}, {} nulls, {}", bounds->encoded_min_values()[i],
                            bounds->encoded_max_values()[i], bounds->null_counts()[i],
                            bool{bounds->null_pages()[i]}));
      }
      return lines;
    };
    EXPECT_EQ(describe(*our_file), describe(*their_file)) << kFields[leaf].name;
  }
}

TEST(FlatParquet, WritesWhatArrowReadsWithArrowsStatistics) {
  for (int seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    RandomValues random(seed);
    const Batch batch = random_batch(random, seed == 0 ? 5000 : 300);
    const int page_rows = random.pick<int>({16, 128, 1 << 20});
    const bool cuts_by_size = random.one_in(4);
    const auto io = make_memory_io();
    const auto writer = create_parquet(
        io->create("/file"),
        {.fields = kFields,
         .properties = {{"write.parquet.compression-codec",
                         random.pick<std::string>(
                             {"zstd", "gzip", "snappy", "lz4", "brotli", "none"})},
                        {"write.parquet.page-row-limit", std::to_string(page_rows)},
                        {"write.parquet.page-size-bytes", cuts_by_size ? "50" : "100000000"},
                        {"write.parquet.dict-size-bytes", random.one_in(2) ? "60" : "1000000"}},
         .runtime = std::make_shared<Runtime>(),
         .may_use_threads = random.one_in(2)});
    for (int64_t row = 0, count = 0; row < batch->num_rows(); row += count) {
      writer->write(batch->Slice(row, count = 1 + random.below(200)));
    }
    const WrittenFile written = writer->close();
    const std::string bytes = io->read_file("/file", INT32_MAX);

    EXPECT_EQ(expect_slices_of(batch, {{0, read_by_arrow(bytes)}}), batch->num_rows());
    EXPECT_EQ(expect_slices_of(batch, read_by_us(*opened_by_us(bytes))), batch->num_rows());
    for (int i = 0; i < batch->num_columns(); ++i) {
      ColumnTally whole;
      whole.add(*batch->column(i));
      const ColumnTally& paged = written.tallies.at(kFields[i].id);
      EXPECT_TRUE(same_rows({{paged.values, paged.nulls, paged.nans, paged.lower, paged.upper}},
                            {{whole.values, whole.nulls, whole.nans, whole.lower, whole.upper}}));
    }
    if (cuts_by_size) continue;
    Builder settings;
    settings.max_rows_per_page(page_rows)->enable_write_page_index()->data_pagesize(1 << 30);
    expect_same_statistics(bytes, written_by_arrow(batch, settings));
  }
}

TEST(NestedParquet, WritesWhatArrowReads) {
  const Fields fields = fields_of(
      "a list<long>, b map<string, list<double>>, c struct<x: int not null, y: struct<z: string>>, "
      "d list<struct<p: boolean, q: list<list<decimal(20, 2)>>>> not null");
  for (int seed = 0; seed < 16; ++seed) {
    RandomValues random(seed);
    const Records rows = random.rows(fields, 300);
    const Batch batch = make_batch(to_arrow(fields), rows);
    const auto io = make_memory_io();
    const auto writer = create_parquet(
        io->create("/file"),
        {.fields = fields,
         .properties = {{"write.parquet.page-row-limit", random.one_in(2) ? "7" : "1000"},
                        {"write.parquet.page-size-bytes", random.one_in(2) ? "50" : "100000"},
                        {"write.parquet.dict-size-bytes", random.one_in(2) ? "60" : "100000"}},
         .runtime = std::make_shared<Runtime>()});
    for (int64_t row = 0, count = 0; row < batch->num_rows(); row += count)
      writer->write(batch->Slice(row, count = 1 + random.below(100)));
    writer->close();
    const Batch found = read_by_arrow(io->read_file("/file", INT32_MAX));
    for (int i = 0; i < batch->num_columns(); ++i) {
      const ArrayPtr column = unwrap(found->column(i)->View(batch->column(i)->type()));
      EXPECT_TRUE(column->Equals(batch->column(i), arrow::EqualOptions().nans_equal(true)))
          << fields[i].name << ", seed " << seed;
    }
  }
}

TEST(FlatParquet, AChangedByteWithNoChecksumGivesAnErrorOrWellFormedRows) {
  RandomValues random(1);
  const Batch batch = unwrap(random_batch(random, 40)->SelectColumns({0, 4, 6, 15}));
  int errors = 0;
  for (int round = 0; round < 4; ++round) {
    Builder settings;
    if (round / 2 == 1) settings.disable_dictionary();
    if (round % 2 == 1) settings.data_page_version(parquet::ParquetDataPageVersion::V2);
    const std::string sound = written_by_arrow(batch, *settings.disable_write_page_index());
    const size_t footer = sound.size() - 8 - opened_by_arrow(sound)->metadata()->size();
    for (size_t at = 4; at < footer; ++at) {
      std::string bytes = sound;
      bytes[at] = static_cast<char>(bytes[at] ^ (1 + random.below(255)));
      try {
        const auto batches = read_by_us(*opened_by_us(bytes));
        EXPECT_EQ(batches.rbegin()->first + batches.rbegin()->second->num_rows(), 40);
      } catch (const Error& error) {
        EXPECT_NE(error.code(), kIo) << error.what();
        ++errors;
      } catch (const parquet::ParquetException&) {
        ++errors;
      }
    }
  }
  EXPECT_GT(errors, 100);
}

// Thrift has each number as Avro does.
std::string with_number_changed(std::string bytes, size_t from, int64_t number, int64_t other) {
  std::string before;
  std::string after;
  avro::write_long(before, number);
  avro::write_long(after, other);
  EXPECT_EQ(before.size(), after.size());
  return bytes.replace(bytes.find(before, from), before.size(), after);
}

TEST(FlatParquet, AWrongPageIndexNeverMisalignsColumns) {
  const std::map<std::string, Value> values{
      {"long", 1}, {"boolean", true}, {"list<long>", Value(Value::List{Value(1), Value(2)})}};
  for (const auto& [type, value] : values) {
    for (const auto version :
         {parquet::ParquetDataPageVersion::V1, parquet::ParquetDataPageVersion::V2}) {
      SCOPED_TRACE(type);
      const Fields fields = fields_of("a long, b " + type);
      Records rows = numbered(900, [](int64_t) { return Row(); });
      for (Row& row : rows) row.push_back(value);
      const Batch batch = make_batch(to_arrow(fields), rows);
      Builder settings;
      settings.disable_dictionary()->data_page_version(version)->max_rows_per_page(300);
      const std::string sound = written_by_arrow(batch, settings);
      const auto index =
          opened_by_arrow(sound)->metadata()->RowGroup(0)->ColumnChunk(1)->GetOffsetIndexLocation();
      const auto file = opened_by_us(with_number_changed(sound, index->offset, 600, 601));

      EXPECT_EQ(expect_slices_of(batch, read_by_us(*opened_by_us(sound), fields, "a >= 600")), 300);
      EXPECT_EQ(expect_slices_of(batch, read_by_us(*file)), 900);
      EXPECT_ERROR(kCorrupt, "but the index says 301", read_by_us(*file, fields, "a > 700"));
    }
  }
}

TEST(FlatParquet, ADictionaryOffsetPastTheDataIsNotWhereAColumnStarts) {
  const Fields fields = fields_of("a long");
  parquet::SchemaDescriptor schema;
  schema.Init(to_parquet_schema(fields));
  for (const auto& [dictionary, start] : std::map<int64_t, int64_t>{{0, 50}, {4, 4}, {90, 50}}) {
    const auto chunk =
        parquet::ColumnChunkMetaDataBuilder::Make(Builder().build(), schema.Column(0));
    chunk->Finish(1, dictionary, -1, 50, 40, 40, true, false, {}, {});
    EXPECT_EQ(start_of(*parquet::ColumnChunkMetaData::Make(chunk->contents(), schema.Column(0))),
              start);
  }
}

TEST(FlatParquet, ALargeRowGroupIsReadInPartsAndSoughtValuesSpareOtherRows) {
  constexpr int64_t kRows = 200'000;
  const Fields fields = fields_of("key long, text string, tags list<int>");
  arrow::Int64Builder keys;
  arrow::StringBuilder texts;
  for (int64_t row = 0; row < kRows; ++row) {
    check(keys.Append(row * 7919 % kRows));
    check(row % 9 == 0 ? texts.AppendNull() : texts.Append(std::to_string(row).append(300, '.')));
  }
  const Batch batch = arrow::RecordBatch::Make(
      to_arrow(fields), kRows,
      {unwrap(keys.Finish()), unwrap(texts.Finish()),
       constant_array(fields[2].type, Value(Value::List{Value(1)}), kRows)});
  for (const bool has_index : {false, true}) {
    Builder settings;
    has_index ? settings.enable_write_page_index() : settings.disable_write_page_index();
    const auto file = opened_by_us(written_by_arrow(batch, *settings.disable_dictionary("text")));
    file->fit_segments(file->columns(), 24 << 20);
    EXPECT_EQ(file->segment_count(), 2);
    const auto all = read_by_us(*file);
    EXPECT_EQ(expect_slices_of(batch, all), kRows);
    EXPECT_TRUE(all.contains(100'000));

    const auto sought = read_by_us(*file, fields, str("key IN ({}, {})", 7919, kRows - 7919));
    EXPECT_EQ(expect_slices_of(batch, sought), 2);
    EXPECT_TRUE(sought.contains(1) && sought.contains(kRows - 1));
  }
}

TEST(FlatParquet, ALongValueThatIsStoredOnceComesInShortBatches) {
  constexpr int64_t kRows = 200;
  const Fields fields = fields_of("text string");
  const Batch batch = arrow::RecordBatch::Make(
      to_arrow(fields), kRows,
      {constant_array(fields[0].type, Value(std::string(256 << 10, 'x')), kRows)});
  for (const bool as_deltas : {false, true}) {
    Builder settings;
    if (as_deltas) settings.disable_dictionary()->encoding(Encoding::DELTA_BYTE_ARRAY);
    const std::string bytes = written_by_arrow(batch, settings);
    ASSERT_LT(bytes.size(), 1 << 20);
    const auto batches = read_by_us(*opened_by_us(bytes));
    EXPECT_EQ(expect_slices_of(batch, batches), kRows);
    for (const auto& [first_row, part] : batches) EXPECT_LT(bytes_of(part), 3 * kBatchBytes);
  }
}

TEST(FlatParquet, AnEmptyRunGivesNoNumber) {
  // No groups are packed, and then 5 is repeated twice.
  const std::string bytes = "\x01\x04\x05" + std::string(RunDecoder::kSlack, '\xFF');
  std::vector<uint32_t> numbers(2);
  RunDecoder({bytes.data(), 3}, 3).read(numbers);
  EXPECT_EQ(numbers, std::vector<uint32_t>(2, 5));
}

}  // namespace
}  // namespace nunatak::test
