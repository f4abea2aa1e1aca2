#include "rows/table/edits/kept_values.h"

#include "rows/arrow/projection.h"
#include "rows/spill/sort.h"

namespace nunatak {

KeptValues::KeptValues(Context context, Fields columns)
    : context_(std::move(context)), columns_(std::move(columns)), old_(*context_.runtime) {}

void KeptValues::add(const Batch& old, const std::vector<int64_t>& numbers) {
  if (numbers.empty()) return;
  arrow::Int64Builder builder;
  check(builder.AppendValues(numbers));
  Batch numbered = unwrap(old->AddColumn(0, "", unwrap(builder.Finish())));
  const std::lock_guard lock(mutex_);
  old_.add(std::move(numbered));
}

BatchSource KeptValues::append_to(BatchSource rows) const {
  const KeysOf by_number = [](const Batch& batch) {
    return RowKeys({{batch->column(0)}}, batch->num_rows());
  };
  BatchSource sorted = sort_rows(old_.read(), by_number, *context_.runtime);
  Batch ahead = sorted();
  return map_batches(std::move(rows), [this, sorted = std::move(sorted), ahead = std::move(ahead),
                                       first = int64_t{0}](Batch batch) mutable {
    std::vector<Batch> parts;
    std::vector<int32_t> places(batch->num_rows(), -1);
    int32_t count = 0;
    while (ahead) {
      const auto* numbers = ahead->column_data(0)->GetValues<int64_t>(1);
      int64_t taken = 0;
      for (; taken < ahead->num_rows() && numbers[taken] < first + batch->num_rows(); ++taken)
        places[numbers[taken] - first] = count++;
      parts.push_back(unwrap(ahead->Slice(0, taken)->RemoveColumn(0)));
      ahead = ahead->Slice(taken);
      if (ahead->num_rows() > 0) break;
      ahead = sorted();
    }
    first += batch->num_rows();
    if (count < batch->num_rows()) {
      const Batch nothing =
          arrow::RecordBatch::Make(arrow::schema(arrow::FieldVector()), 1, arrow::ArrayVector());
      parts.push_back(Projection::by_name(*nothing->schema(), columns_).apply(nothing));
      std::ranges::replace(places, -1, count);
    }
    const Batch kept = take_rows(concatenate(std::move(parts)), places);
    for (int i = 0; i < kept->num_columns(); ++i)
      batch =
          unwrap(batch->AddColumn(batch->num_columns(), kept->schema()->field(i), kept->column(i)));
    return batch;
  });
}

}  // namespace nunatak
