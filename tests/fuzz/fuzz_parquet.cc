// The pages of a column chunk, under a sound footer.
#include "fuzz/fuzzing.h"
#include "fuzz/parquet_samples.h"
#include "rows/arrow/convert.h"
#include "support/memory_io.h"

namespace nunatak::test {
namespace {

void read_column(const std::string& bytes, int64_t rows_to_skip) {
  const auto io = make_memory_io();
  io->write_file("/file", bytes);
  const ParquetFile file(io->open("/file"), {});
  const auto chunk = file.metadata->RowGroup(0)->ColumnChunk(0);
  const int64_t start = start_of(*chunk);
  const WantedPages pages{{{start, start + chunk->total_compressed_size()}}};
  const auto column =
      is_flat(file, *chunk, 0)
          ? read_flat_column(file, *chunk, 0, pages, kBatchBytes, rows_to_skip > 0)
          : read_nested_column(file, *file.metadata->RowGroup(0), {{0, pages}}, rows_to_skip > 0);
  column->skip(rows_to_skip);
  // A page may claim any number of nulls, and a reader takes only its row group's rows.
  for (int64_t left = file.metadata->num_rows(); left > 0; left -= 100) {
    const ArrayPtr values = column->next(100);
    if (!values) break;
    // Whether text is UTF-8 is judged above the decoder.
    const bool is_text = values->type_id() == arrow::Type::STRING;
    require(is_text ? unwrap(values->View(arrow::binary()))->ValidateFull().ok()
                    : values->Validate().ok(),
            "pages decode to valid arrays");
    plain_array(values);
  }
}

void fuzz(std::string_view input) {
  static const std::vector<ParquetSample> kSamples = parquet_samples();
  if (input.empty()) return;
  const auto choice = static_cast<uint8_t>(input[0]);
  const ParquetSample& sample = kSamples[choice % kSamples.size()];
  const std::string_view pages = input.substr(1, sample.pages_size);
  std::string bytes = sample.file;
  bytes.replace(sample.pages_begin, pages.size(), pages);
  // Arrow's decoders throw exceptions of their own, which every caller turns into errors so.
  const auto read = [&] { read_column(bytes, int64_t{choice} / std::ssize(kSamples) * 70); };
  is_accepted([&] { at_place("file", read); });
}

}  // namespace
}  // namespace nunatak::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  nunatak::test::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
