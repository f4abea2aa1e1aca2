// Turns the cells of one CSV column into an Arrow array. Common spellings take a fast path; what
// is accepted, and as what, is decided by value_from_text alone.
#pragma once

#include "rows/load/infer/conventions.h"
#include "rows/load/text/csv_tokenizer.h"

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
                                            const ColumnSpelling& spelling);
  virtual ~ColumnParser() = default;

  // A cell that the field cannot hold becomes a null, and is added to `bad`. Cells are UTF-8.
  virtual void append(ColumnCells cells, std::vector<BadCell>& bad) = 0;
  virtual void reserve(size_t rows) = 0;
  virtual ArrayPtr finish() = 0;

 protected:
  ColumnParser(const Field& field, bool is_guess, const ColumnSpelling& spelling)
      : field_(field), is_guess_(is_guess), spelling_(spelling) {}
  Value parse_slowly(const Cell& cell, std::vector<BadCell>& bad);

  const Field& field_;

 private:
  bool is_guess_;
  ColumnSpelling spelling_;
};

}  // namespace nunatak
