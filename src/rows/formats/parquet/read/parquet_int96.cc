// INT96 timestamps have nanoseconds, over more years than 64 bits of them can count.

#include <parquet/column_reader.h>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "rows/formats/parquet/parquet_file.h"

namespace nunatak {

Int96Survey survey_int96(const ParquetFile& file) {
  constexpr uint32_t kJulianDayOf1970 = 2'440'588;
  constexpr int64_t kMaxDaysInNanoseconds = INT64_MAX / 86'400'000'000'000 - 1;
  constexpr int kStep = 4096;
  Int96Survey survey;
  for (int leaf = 0; leaf < file.metadata->num_columns(); ++leaf) {
    if (file.metadata->schema()->Column(leaf)->physical_type() != parquet::Type::INT96) continue;
    const auto reader = file.open(file.input->size());
    std::vector<parquet::Int96> values(kStep);
    std::vector<int16_t> levels(size_t{2} * kStep);
    for (int group = 0; group < file.metadata->num_row_groups(); ++group) {
      const auto column =
          std::static_pointer_cast<parquet::Int96Reader>(reader->RowGroup(group)->Column(leaf));
      for (int64_t count = 0;
           column->ReadBatch(kStep, levels.data(), &levels[kStep], values.data(), &count) > 0;) {
        for (const parquet::Int96& one : std::span(values).first(count)) {
          const int64_t nanoseconds =
              int64_t{static_cast<int32_t>(one.value[1])} * (int64_t{1} << 32) + one.value[0];
          // Spark's count overflows near the year 290,000, and Arrow reads both parts as unsigned.
          if (nanoseconds < 0 || static_cast<int32_t>(one.value[2]) < 0) {
            fail(kUnsupported, "column {} has an INT96 timestamp with a negative day or time",
                 excerpt(file.metadata->schema()->Column(leaf)->name()));
          }
          survey.has_nanoseconds |= nanoseconds % 1000 != 0;
          survey.has_far_years |=
              std::abs(int64_t{one.value[2]} - kJulianDayOf1970) > kMaxDaysInNanoseconds;
        }
      }
    }
  }
  return survey;
}

}  // namespace nunatak
