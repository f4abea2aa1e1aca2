// Parquet files of one column chunk each, in every encoding that our decoder reads. The fuzzer's
// input is the number of a sample, and the pages that take the place of its own.
#pragma once

#include <arrow/io/memory.h>
#include <parquet/arrow/writer.h>

#include "kernel/types/value_text.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/formats/parquet/parquet_file.h"

namespace nunatak::test {

struct ParquetSample {
  std::string file;
  size_t pages_begin = 0;
  size_t pages_size = 0;
};

inline Value sample_value(const Type& type, const std::string& text, int length) {
  if (type.id == TypeId::kBoolean) return length > 1;
  if (!type.is_nested()) return parse_value(type, text).value();
  Value::List items;
  for (int i = 0; i < (type.id == TypeId::kList ? length : 1); ++i)
    items.push_back(i == 2 ? Value() : sample_value(type.fields[0].type, text, length));
  return Value(std::move(items));
}

inline ParquetSample write_sample(std::string_view column,
                                  parquet::WriterProperties::Builder settings) {
  const Fields fields = Schema::parse(column).fields;
  std::vector<Value::List> rows;
  for (int i = 0; i < 300; ++i) {
    const bool is_null = !fields[0].required && (i % 7 == 3 || i > 280);
    const std::string text = std::to_string(i < 100 ? 1000 : 1000 + i * i % 97);
    rows.push_back({is_null ? Value() : sample_value(fields[0].type, text, i % 4)});
  }
  const auto sink = unwrap(arrow::io::BufferOutputStream::Create());
  const auto table = unwrap(arrow::Table::FromRecordBatches({make_batch(to_arrow(fields), rows)}));
  settings.max_rows_per_page(128)->enable_store_decimal_as_integer()->disable_statistics();
  check(parquet::arrow::WriteTable(*table, arrow::default_memory_pool(), sink, INT32_MAX,
                                   settings.build()));
  const auto bytes = unwrap(sink->Finish());
  const auto metadata = parquet::ReadMetaData(std::make_shared<arrow::io::BufferReader>(bytes));
  const auto chunk = metadata->RowGroup(0)->ColumnChunk(0);
  return {bytes->ToString(), static_cast<size_t>(start_of(*chunk)),
          static_cast<size_t>(chunk->total_compressed_size())};
}

inline std::vector<ParquetSample> parquet_samples() {
  using Builder = parquet::WriterProperties::Builder;
  using enum parquet::Encoding::type;
  using enum parquet::ParquetDataPageVersion;
  std::vector<ParquetSample> samples;
  for (const auto& [column, encoding] :
       std::initializer_list<std::pair<const char*, parquet::Encoding::type>>{
           {"c int", DELTA_BINARY_PACKED},
           {"c long not null", DELTA_BINARY_PACKED},
           {"c float", BYTE_STREAM_SPLIT},
           {"c double not null", BYTE_STREAM_SPLIT},
           {"c decimal(9, 2)", BYTE_STREAM_SPLIT},
           {"c decimal(30, 2)", DELTA_BYTE_ARRAY},
           {"c boolean", RLE},
           {"c struct<a: long>", DELTA_BINARY_PACKED},
           {"c list<struct<a: list<string>>>", DELTA_BYTE_ARRAY},
           {"c string", DELTA_BYTE_ARRAY},
           {"c binary not null", DELTA_LENGTH_BYTE_ARRAY}}) {
    for (const auto version : {V1, V2}) {
      const auto settings = [&] { return std::move(*Builder().data_page_version(version)); };
      samples.push_back(write_sample(column, settings()));
      samples.push_back(write_sample(column, *settings().disable_dictionary()));
      samples.push_back(write_sample(column, *settings().disable_dictionary()->encoding(encoding)));
      samples.push_back(write_sample(column, *settings().compression(arrow::Compression::SNAPPY)));
    }
  }
  return samples;
}

}  // namespace nunatak::test
