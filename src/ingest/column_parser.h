// Turns the cells of one CSV column into an Arrow array. Common spellings take a fast path; what
// is accepted, and as what, is decided by value_from_text alone.
#pragma once

#include "ingest/csv_tokenizer.h"
#include "ingest/spelling.h"

namespace nunatak {

// One column of a block of rows.
struct ColumnCells {
  const Cell& operator[](size_t row) const { return first[row * stride]; }

  const Cell* first;
  size_t stride;
  size_t rows;
};

struct BadCell {
  const Cell* cell;
  std::string problem;
};

class ColumnParser {
 public:
  // The field and the spelling must outlive the parser.
  static std::unique_ptr<ColumnParser> make(const Field& field, bool is_guess,
                                            const Spelling& spelling);
  virtual ~ColumnParser() = default;

  // Stops at the first cell that the field cannot hold. Cells are UTF-8.
  std::optional<BadCell> append(ColumnCells cells);
  virtual void reserve(size_t rows) = 0;
  virtual ArrayPtr finish() = 0;

 protected:
  ColumnParser(const Field& field, bool is_guess) : field_(field), is_guess_(is_guess) {}
  Value parse_slowly(const Cell& cell);

  const Field& field_;

 private:
  virtual void append_or_throw(ColumnCells cells) = 0;

  bool is_guess_;
  const Spelling* spelling_ = nullptr;  // Set if it concerns the field.
  const Cell* current_ = nullptr;
};

}  // namespace nunatak
