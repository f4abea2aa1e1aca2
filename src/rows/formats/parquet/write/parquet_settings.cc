#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "rows/arrow/visit_column.h"
#include "rows/formats/parquet/parquet_file.h"
#include "rows/formats/parquet/parquet_schema.h"
#include "rows/formats/parquet/write/parquet_leaves.h"
#include "rows/formats/parquet/write/parquet_output.h"
#include "rows/formats/parquet/write/parquet_shredding.h"

namespace nunatak {
namespace {

using PropertiesBuilder = parquet::WriterProperties::Builder;

const std::string kPrefix = "write.parquet.";

void set_codec(PropertiesBuilder& builder, const Properties& properties) {
  const std::string name = choice_property(
      properties, kPrefix + "compression-codec",
      {"zstd", "gzip", "snappy", "lz4", "lz4_raw", "brotli", "uncompressed", "none"});
  const auto codec = name == "none"  ? arrow::Compression::UNCOMPRESSED
                     : name == "lz4" ? arrow::Compression::LZ4_HADOOP
                                     : unwrap(arrow::util::Codec::GetCompressionType(name));
  builder.compression(codec);
  const auto level = number_property(properties, kPrefix + "compression-level");
  if (name == "gzip") builder.compression_level(6);  // Java's; Arrow's is the slowest.
  if (level && (name == "gzip" || name == "zstd" || name == "brotli")) {
    builder.compression_level(static_cast<int>(*level));
  }
}

std::optional<parquet::BloomFilterOptions> bloom_filter_for(const Properties& properties,
                                                            const std::string& column) {
  if (!flag_property(properties, kPrefix + "bloom-filter-enabled.column." + column, false)) {
    return std::nullopt;
  }
  const std::string key = kPrefix + "bloom-filter-fpp.column." + column;
  const auto rate = parse_number<double>(text_property(properties, key, "0.01"));
  if (!rate || !(*rate > 0 && *rate < 1)) {
    fail(kInvalidArgument, "the table property {} must lie between 0 and 1", printable(key));
  }
  const int64_t max_bytes = size_property(properties, kPrefix + "bloom-filter-max-bytes", 1 << 20);
  const auto max_values =
      static_cast<int64_t>(static_cast<double>(max_bytes) * -std::log(1 - std::pow(*rate, 0.125)));
  const int64_t values =
      size_property(properties, kPrefix + "bloom-filter-ndv.column." + column, INT64_MAX);
  return parquet::BloomFilterOptions{.ndv = std::clamp<int64_t>(max_values, 1, values),
                                     .fpp = *rate};
}

Fields stored_fields_of(const WriteRequest& request, const Batch& sample) {
  if (!flag_property(request.properties, kPrefix + "shred-variants", false)) return request.fields;
  return with_shredding(
      request.fields, sample,
      size_property(request.properties, kPrefix + "variant-inference-buffer-size", 100));
}

}  // namespace

bool is_nearly_unique(const arrow::Array& sample) {
  constexpr int64_t kMinRows = 1024;
  constexpr int64_t kMaxRows = 8192;
  if (sample.length() - sample.null_count() < kMinRows) return false;
  std::vector<uint32_t> seen(4 * kMaxRows);  // Hashes, by linear probing; 0 is an empty slot.
  int64_t sampled = 0;
  int64_t repeats = 0;
  visit_column(sample, [&](auto get) {
    for (int64_t row = 0; row < sample.length() && sampled < kMaxRows; ++row) {
      if (!sample.IsValid(row)) continue;
      const uint64_t mixed = std::hash<decltype(get(row))>()(get(row)) * 0x9E37'79B9'7F4A'7C15;
      const uint32_t hash = (mixed >> 32) | 1;
      size_t slot = hash * seen.size() >> 32;
      while (seen[slot] != 0 && seen[slot] != hash) slot = (slot + 1) % (4 * kMaxRows);
      repeats += std::exchange(seen[slot], hash) != 0;
      ++sampled;
    }
  });
  // As many repeats as values drawn from about 50,000 would have, or fewer.
  return repeats * 100'000 <= sampled * sampled;
}

ParquetSettings::ParquetSettings(const WriteRequest& request, const Batch& sample)
    : stored_fields(stored_fields_of(request, sample)),
      root(to_parquet_schema(stored_fields, request.is_plain)) {
  const auto setting = [&](const std::string& name, int64_t fallback) {
    return size_property(request.properties, kPrefix + name, fallback);
  };
  schema.Init(root);
  wanted_row_group_bytes = setting("row-group-size-bytes", 128 << 20);
  row_group_bytes = std::min(wanted_row_group_bytes, request.memory_bytes);
  constexpr int64_t kFooterBytesPerChunk = 2 << 10;
  constexpr int64_t kMinFooterBytes = 8 << 20;
  max_row_groups = std::max(request.memory_bytes / 2, kMinFooterBytes) / kFooterBytesPerChunk /
                       std::max(1, schema.num_columns()) +
                   1;
  PropertiesBuilder builder;
  builder.created_by("nunatak version " NUNATAK_VERSION)
      ->enable_page_checksum()
      ->enable_write_page_index()
      ->data_pagesize(setting("page-size-bytes", 1 << 20))
      ->max_rows_per_page(setting("page-row-limit", 20'000))
      ->dictionary_pagesize_limit(setting("dict-size-bytes", 2 << 20))
      ->max_row_group_length(setting("row-group-limit", 1 << 20));
  set_codec(builder, request.properties);
  builder.encryption(encryption_with(request.key));
  const std::vector<LeafPath> leaves = LeafPath::all_of(stored_fields);
  parquet::SchemaDescriptor with_ids;
  with_ids.Init(request.is_plain ? to_parquet_schema(stored_fields) : root);
  for (int leaf = 0; leaf < schema.num_columns(); ++leaf) {
    const parquet::ColumnDescriptor& column = *schema.Column(leaf);
    const FieldPath path = find_path(request.fields, field_id_of(*with_ids.Column(leaf)));
    if (path.back()->type.id == TypeId::kVariant) {
      if (column.name() != "typed_value") builder.disable_statistics(column.path());
      continue;
    }
    const std::string name = dotted_name(path);
    const auto bloom_filter = bloom_filter_for(request.properties, name);
    // Arrow cannot encrypt one.
    if (bloom_filter && !request.key && path.back()->type.id != TypeId::kBoolean) {
      builder.enable_bloom_filter(column.path(), *bloom_filter);
    }
    if (!flag_property(request.properties, kPrefix + "stats-enabled.column." + name, true)) {
      builder.disable_statistics(column.path());
    }
    // Our own writer decides when it first sees the column.
    if (request.key && is_nearly_unique(*LeafRows(leaves.at(leaf), sample).values))
      builder.disable_dictionary(column.path());
  }
  properties = builder.build();
}

}  // namespace nunatak
