#include "rows/formats/parquet/write/parquet_output.h"

namespace nunatak {

void PageWriter::write(const PageHeader& header, std::string_view bytes, int64_t first_row) {
  const bool is_dictionary = header.type == parquet::PageType::DICTIONARY_PAGE;
  if (!is_dictionary) {
    sink_.offsets.AddPage(sink_.output.size(), static_cast<int32_t>(bytes.size()), first_row);
    values_ += header.values;
  }
  check(sink_.output.Write(bytes.data(), std::ssize(bytes)), kIo);
  if (is_dictionary) data_start_ = sink_.output.size();
  inflated_ += std::ssize(bytes) - header.stored_bytes + header.inflated_bytes;
  ++(is_dictionary ? dictionary_counts_ : data_counts_)[header.encoding];
}

int64_t PageWriter::finish() {
  sink_.bounds.Finish();
  sink_.offsets.Finish(0);
  const bool has_dictionary = !dictionary_counts_.empty();
  sink_.metadata.Finish(values_, has_dictionary ? start_ : 0, -1, data_start_,
                        sink_.output.size() - start_, inflated_, has_dictionary,
                        has_dictionary && data_counts_.contains(parquet::Encoding::PLAIN),
                        dictionary_counts_, data_counts_);
  return inflated_;
}

}  // namespace nunatak
