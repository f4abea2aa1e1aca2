// Cuts a text file into runs of whole rows, which any thread can then parse alone.
#pragma once

#include <span>

#include "engine/batch.h"
#include "ingest/source.h"

namespace nunatak {

struct TextChunk {
  // This many line feeds follow the text, so that a parser may read whole blocks past its end.
  static constexpr size_t kPadding = 128;

  std::string_view view() const { return {text.data(), text.size()}; }
  // Such as "trips.csv, line 7", for a byte of the text.
  std::string place(const char* at) const;

  const Source* source = nullptr;
  int64_t offset = 0;    // Of the text in the inflated file.
  std::span<char> text;  // A parser may change it.
  std::shared_ptr<arrow::Buffer> storage;
};

// The length of the whole rows that `text` begins with.
using WholeRows = std::function<size_t(std::string_view text)>;

class ChunkReader {
 public:
  ChunkReader(const Source& source, size_t chunk_bytes);

  // Before the first chunk. Quotes count for nothing in these lines.
  void skip_lines(int64_t count);
  // None at the end. A byte-order mark is left out.
  std::optional<TextChunk> next(const WholeRows& whole_rows);

 private:
  const Source& source_;
  size_t chunk_bytes_;
  ReadBytes read_;
  std::string rest_;  // The start of a row that the last chunk did not hold.
  int64_t offset_ = 0;
  bool ended_ = false;
};

}  // namespace nunatak
