// Copy-on-write puts an updated row where the old one was. Rows have two columns more for that:
// their file's sequence number, and its number among the change's files beside their position.
#pragma once

#include "kernel/base/runtime.h"
#include "kernel/puffin/position_set.h"
#include "kernel/types/fields.h"
#include "rows/arrow/batch.h"

namespace nunatak {

struct FilePlace {
  int64_t sequence_number = 0;
  int64_t number = 0;
  auto operator<=>(const FilePlace&) const = default;
};

Fields with_places(Fields fields);

class PlaceBuilder {
 public:
  void add(FilePlace file, int64_t position);
  void add_new_row();  // It has no place.
  Batch after(const Batch& rows);

 private:
  std::vector<int64_t> sequence_numbers_;
  std::vector<int64_t> rows_;
};

// Takes rows from a stream that is in the order of their places.
class PlaceCursor {
 public:
  explicit PlaceCursor(BatchSource source) : source_(std::move(source)) {}

  const Batch& ahead();          // Null at the end.
  Batch take(int64_t max_rows);  // There must be some.
  // The cursor must outlive the source.
  BatchSource before(FilePlace file, int64_t position);

 private:
  BatchSource source_;
  Batch batch_;
};

void add_positions(const Batch& placed, PositionSet& positions);
// The last column has the rows' positions. Keeps the rows that are `listed`, or else the others,
// and puts places in that column's stead if a file is given.
Batch rows_by_position(const Batch& batch, const PositionSet& listed, bool keeps_listed,
                       std::optional<FilePlace> file);

struct PlacedRows {
  BatchSource updated;   // In the order of their places.
  BatchSource inserted;  // Those that had none, without the columns for them.
};
// Reads all of `changed`. The runtime must outlive the results of this and the next.
PlacedRows sorted_by_place(const BatchSource& changed, const Runtime& runtime);
// All of two streams that are in order, without their places.
BatchSource merged_by_place(BatchSource first, BatchSource second, const Runtime& runtime);

}  // namespace nunatak
