// Splits CSV into fields, as RFC 4180 has it. Also, a row may end in LF or CR alone, spaces may
// surround a quoted field, and a quote inside an unquoted field is just a character.
#pragma once

#include <string_view>
#include <vector>

#include "rows/load/text/text_chunks.h"

namespace nunatak {

// A field without its quotes. It points into the chunk even when it is null.
struct Cell {
  std::string_view text() const { return {data, size}; }
  bool is_null() const { return size == 0 && !quoted; }

  const char* data;
  uint32_t size;
  bool quoted;
};

inline bool is_valid_delimiter(char c) {
  return c != 0 && (c & 0x80) == 0 && c != '"' && c != '\n' && c != '\r';
}
struct CsvSyntax {
  static constexpr char kNoQuote = '\xFF';  // UTF-8 has no such byte.

  // Whether an escape at this place makes the next character plain. Before any other it is itself.
  bool escapes_at(std::string_view text, size_t at) const;
  // npos if the quote at `opening` is never closed.
  size_t closing_quote(std::string_view text, size_t opening) const;
  size_t end_of_field(std::string_view text, size_t at) const;  // Quotes count for nothing.
  // Undoes escapes, and in a quoted field doubled quotes, in place. Gives the new end.
  char* unescape(char* begin, const char* end, bool is_quoted) const;

  char delimiter = ',';
  char quote = '"';
  char escape = 0;
};

size_t whole_csv_rows(std::string_view text, const CsvSyntax& syntax);

struct BadQuote : std::runtime_error {
  BadQuote(const char* opening_quote, size_t column_index, const std::string& problem)
      : std::runtime_error(problem), opening(opening_quote), column(column_index) {}

  const char* opening;
  size_t column;
};

// Doubled quotes are undone in place, so a chunk can be tokenized only once.
class CsvTokenizer {
 public:
  CsvTokenizer(const TextChunk& chunk, const CsvSyntax& syntax);

  bool at_end() const { return row_ >= end_; }
  const char* position() const { return row_; }
  // Stores up to `room` fields of the next row, and gives the number that it has. Throws BadQuote.
  size_t read_row(Cell* out, size_t room);
  // After a BadQuote, goes on at the next line.
  void resume_after(const char* opening);

 private:
  // Visits each delimiter, quote and line end, which it finds 64 bytes at a time.
  struct Marks {
    void load();
    char* next();

    char* block;
    char delimiter;
    char quote;
    uint64_t bits = 0;
  };

  // Gives the delimiter or line end that follows the field.
  char* read_quoted(Marks& marks, char* opening, size_t column, Cell& out) const;

  // Escapes are rare enough to be read a byte at a time.
  size_t read_row_with_escapes(Cell* out, size_t room);

  CsvSyntax syntax_;
  char* row_;
  const char* end_;
  Marks marks_;
};

}  // namespace nunatak
