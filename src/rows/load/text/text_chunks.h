// Cuts a text file into runs of whole rows, which any thread can then parse alone.
#pragma once

#include <span>

#include "rows/load/sources/source_bytes.h"

namespace nunatak {

// A long row is copied as it is read, parsed, encoded and compressed.
inline constexpr int64_t kCopiesOfARow = 8;

struct TextOrigin {
  std::string name;
  std::function<ReadBytes()> open;
  std::shared_ptr<MemoryLedger> memory;
};

struct TextChunk {
  // This many line feeds follow the text, so that a parser may read whole blocks past its end.
  static constexpr size_t kPadding = 128;

  std::string_view view() const { return {text.data(), text.size()}; }
  // From 1. Unless lines were counted it reads the file again, which spares loads that succeed.
  int64_t first_line() const;

  const TextOrigin* origin = nullptr;
  int64_t offset = 0;  // In what the origin gives.
  std::optional<int64_t> counted_line;
  bool is_last = false;  // Only then may it be empty. It holds the last row, and nothing after it.
  bool is_utf8 = true;
  std::span<char> text;  // A parser may change it.
  std::shared_ptr<arrow::Buffer> storage;
};

// Lines end in LF, CR, or both.
int64_t count_line_ends(std::string_view text);
std::string_view take_line(std::string_view& text);  // Without its end.
size_t whole_lines(std::string_view text);

// The length of the whole rows that `text` begins with.
using WholeRows = std::function<size_t(std::string_view text)>;

// A byte-order mark is left out. The origin must outlive the reader and its chunks.
class ChunkReader {
 public:
  ChunkReader(const TextOrigin& origin, size_t chunk_bytes, int64_t trailer_lines = 0,
              bool counts_lines = false);

  // These are for before the first chunk.
  // The start of what is left: all of it, or whole lines that are more than a header takes.
  std::string_view head();
  bool is_all_in_head() const { return is_drained_; }
  void skip(size_t bytes);
  std::string skip_line();  // Quotes count for nothing in it.

  int64_t offset() const { return offset_; }
  int64_t line() const { return line_; }
  std::optional<TextChunk> next(const WholeRows& whole_rows);

 private:
  void read_more(size_t count);
  void require_memory() const;

  const TextOrigin& origin_;
  size_t chunk_bytes_;
  int64_t trailer_lines_;
  bool counts_lines_;
  ReadBytes read_;
  std::string rest_;  // Read, but in no chunk yet.
  int64_t offset_ = 0;
  int64_t line_ = 1;
  bool is_drained_ = false;
  bool has_begun_ = false;
  bool has_ended_ = false;
};

// The rows of one chunk that cannot be loaded.
class BadRows {
 public:
  enum class Fate { kFail, kReject, kIgnore };

  BadRows(const TextChunk& chunk, Fate fate);

  // `row` and `at` point into the chunk. `column` may be empty.
  void add(std::string_view row, const char* at, std::string column, std::string problem);
  // If they fail the load, throws for the first one so far.
  void raise();
  // If they are rejected, appends them as JSON Lines.
  void report(std::string& rejects);

 private:
  struct Fault {
    std::string reason() const { return column.empty() ? problem : column + ": " + problem; }

    std::string_view row;
    const char* at;
    std::string column;
    std::string problem;
  };

  const TextChunk& chunk_;
  Fate fate_;
  std::string original_;  // The text before a parser changed it.
  std::vector<Fault> faults_;
};

}  // namespace nunatak
