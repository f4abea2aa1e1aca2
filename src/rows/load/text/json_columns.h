// Parses JSON objects straight into columns. It takes only sound rows whose keys are the fields'
// very names; values_from_object reads any other, and says what is wrong with it.
#pragma once

#include "kernel/types/fields.h"
#include "rows/arrow/batch.h"
#include "rows/load/infer/conventions.h"

namespace nunatak {

class JsonColumns {
 public:
  // The fields and the spelling must outlive it. A row must have at least `min_keys`.
  JsonColumns(const Fields& fields, bool is_guess, FileSpelling& spelling, size_t min_keys);
  ~JsonColumns();

  // The row lies in a TextChunk, whose padding is read. After false, nothing more may be called.
  bool add(std::string_view row);
  Batch take();

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace nunatak
