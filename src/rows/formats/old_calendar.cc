#include "rows/formats/old_calendar.h"

#include "kernel/base/bytes.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "kernel/types/calendar.h"

namespace nunatak {
namespace {

using DataPtr = std::shared_ptr<arrow::ArrayData>;

constexpr int64_t kFirstGregorianDay = -141'427;  // 1582-10-15
constexpr int64_t kFirstDayOf1900 = -25'567;

int64_t gregorian_day(int64_t day) {
  if (day >= kFirstGregorianDay) return day;
  // In years that begin on 1 March, the leap day comes last.
  constexpr int64_t kDaysFromYear0 = 719'470;
  const int64_t quarters = 4 * (day + kDaysFromYear0) + 3;
  const int64_t in_year = floor_mod<int64_t>(quarters, 1461) / 4;
  const int64_t month = (5 * in_year + 2) / 153;
  const CivilDate date{floor_div<int64_t>(quarters, 1461) + (month >= 10 ? 1 : 0),
                       static_cast<int>((month + 2) % 12 + 1),
                       static_cast<int>(in_year - (153 * month + 2) / 5 + 1)};
  const int64_t gregorian = days_from_civil(date);
  if (civil_from_days(gregorian).day != date.day)
    fail(kInvalidArgument, "it holds 29 February {}, which only the Julian calendar has",
         date.year);
  return gregorian;
}

template <typename Count>
DataPtr rebased(const DataPtr& data, int64_t per_day, bool needs_zone) {
  DataPtr copy = data;
  for (int64_t row = 0; row < data->length; ++row) {
    const Count count = data->GetValues<Count>(1)[row];
    const int64_t day = floor_div<int64_t>(count, per_day);
    if (day >= (needs_zone ? kFirstDayOf1900 : kFirstGregorianDay) || data->IsNull(row)) continue;
    if (needs_zone) {
      fail(kInvalidArgument,
           "it holds a time before 1900 in the old calendar, which depends on its writer's "
           "time zone; have that program write it in the Gregorian calendar");
    }
    if (copy == data) {
      copy = data->Copy();
      copy->buffers[1] = unwrap(data->buffers[1]->CopySlice(0, data->buffers[1]->size()));
    }
    copy->GetMutableValues<Count>(1)[row] =
        static_cast<Count>(count + (gregorian_day(day) - day) * per_day);
  }
  return copy;
}

arrow::ArrayDataVector rebased(const SourceColumns& columns, arrow::ArrayDataVector arrays);

DataPtr rebased(const SourceColumn& column, const DataPtr& data) {
  const arrow::Type::type id = data->type->id();
  if (!data->child_data.empty()) {
    // A map's entries lie between it and its key and value.
    const arrow::ArrayDataVector children =
        id == arrow::Type::MAP ? arrow::ArrayDataVector{rebased(column, data->child_data[0])}
                               : rebased(column.children, data->child_data);
    if (children == data->child_data) return data;
    DataPtr copy = data->Copy();
    copy->child_data = children;
    return copy;
  }
  if (column.calendar == Calendar::kGregorian) return data;
  if (id == arrow::Type::DATE32) return rebased<int32_t>(data, 1, false);
  if (id != arrow::Type::TIMESTAMP) return data;
  int64_t per_day = 86'400;
  for (int unit = static_cast<const arrow::TimestampType&>(*data->type).unit(); unit > 0; --unit)
    per_day *= 1000;
  return rebased<int64_t>(data, per_day, column.calendar == Calendar::kOldInSomeZone);
}

arrow::ArrayDataVector rebased(const SourceColumns& columns, arrow::ArrayDataVector arrays) {
  for (size_t i = 0; i < std::min(arrays.size(), columns.size()); ++i)
    arrays[i] = at_place("column " + excerpt(columns[i].name),
                         [&] { return rebased(columns[i], arrays[i]); });
  return arrays;
}

}  // namespace

Calendar declared_calendar(const Properties& metadata, bool is_int96) {
  const std::string spark = text_property(metadata, "org.apache.spark.version");
  const bool is_old_spark =
      !spark.empty() && (spark.starts_with("2.") || (is_int96 && spark.starts_with("3.0.")));
  const bool is_old = is_old_spark || text_property(metadata, "writer.date.proleptic") == "false" ||
                      text_property(metadata, "writer.proleptic") == "false" ||
                      metadata.contains(is_int96 ? "org.apache.spark.legacyINT96"
                                                 : "org.apache.spark.legacyDateTime");
  if (!is_old) return Calendar::kGregorian;
  return calendar_in_zone(text_property(metadata, "org.apache.spark.timeZone",
                                        text_property(metadata, "writer.time.zone")));
}

Calendar calendar_in_zone(std::string_view zone) {
  if (zone.starts_with("Etc/")) zone.remove_prefix(4);
  return zone == "UTC" || zone == "GMT" || zone == "Z" ? Calendar::kOld : Calendar::kOldInSomeZone;
}

SourceColumns in_old_calendar(const SourceColumns& columns) {
  SourceColumns found;
  std::ranges::copy_if(columns, std::back_inserter(found), [](const SourceColumn& column) {
    return column.calendar != Calendar::kGregorian || !in_old_calendar(column.children).empty();
  });
  return found;
}

Batch to_gregorian(const SourceColumns& columns, const Batch& batch) {
  arrow::ArrayDataVector arrays = rebased(columns, batch->column_data());
  return arrays == batch->column_data()
             ? batch
             : arrow::RecordBatch::Make(batch->schema(), batch->num_rows(), std::move(arrays));
}

}  // namespace nunatak
