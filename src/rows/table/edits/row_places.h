// Copy-on-write puts an updated row where the old one was. Rows have two columns more for that:
// their file's sequence number, and its number among the change's files beside their position.
#pragma once

#include "kernel/base/runtime.h"
#include "kernel/types/fields.h"
#include "rows/arrow/batch.h"

namespace nunatak {

struct FilePlace {
  int64_t sequence_number = 0;
  int64_t number = 0;
  auto operator<=>(const FilePlace&) const = default;
};

class PlaceBuilder {
 public:
  static Fields fields();

  void add(FilePlace file, int64_t position);
  void add_new_row();  // It has no place.
  Batch after(const Batch& rows);

 private:
  std::vector<int64_t> sequence_numbers_;
  std::vector<int64_t> rows_;
};

// All of both, without their places, and in the order of those; rows that have none come last.
// `kept` is called once `changed` has ended, and gives its rows in order. The runtime must outlive
// the result.
BatchSource in_their_places(const BatchSource& changed, const std::function<BatchSource()>& kept,
                            const Runtime& runtime);

}  // namespace nunatak
