// Zones, and times as Spark reads and writes them without a pattern. A local time is the
// microseconds from 1970 that a clock on the wall shows.
#pragma once

#include <memory>

#include "kernel/base/bytes.h"
#include "kernel/types/calendar.h"
#include "sql/spark/types/data_type.h"

namespace nunatak::spark {

// Any thread may use one.
class Zone {
 public:
  explicit Zone(std::string_view name = "UTC");  // Throws for an unknown one.
  static std::optional<Zone> find(std::string_view name);

  const std::string& name() const { return name_; }
  int64_t offset_at(int64_t instant) const;  // In microseconds.
  int64_t to_local(int64_t instant) const;
  // As in Java, a time that comes twice is the earlier unless the other has the `preferred` offset,
  // and one that is skipped moves on by the gap.
  int64_t to_instant(int64_t local, std::optional<int64_t> preferred = {}) const;

 private:
  struct Rules;
  Zone(std::string name, int64_t offset, std::shared_ptr<const Rules> rules)
      : name_(std::move(name)), offset_(offset), rules_(std::move(rules)) {}

  std::string name_;
  int64_t offset_ = 0;
  std::shared_ptr<const Rules> rules_;  // Null for a fixed offset.
};

// These throw on overflow.
int64_t exact_sum(int64_t a, int64_t b);
int64_t exact_product(int64_t a, int64_t b);

inline int64_t day_of(int64_t local) { return floor_div(local, kDayMicros); }
inline int64_t time_of(int64_t local) { return floor_mod(local, kDayMicros); }
int days_in_month(int64_t year, int month);
std::optional<int64_t> valid_date(int64_t year, int64_t month, int64_t day);
int64_t add_months(int64_t days, int64_t months);
inline int weekday_of(int64_t days) {
  return static_cast<int>(floor_mod<int64_t>(days + 3, 7));
}  // Monday is 0.

struct WrittenTime {
  int64_t local = 0;
  std::optional<Zone> zone;
  bool has_date = true;
};
std::optional<int64_t> read_date(std::string_view text);
std::optional<WrittenTime> read_timestamp(std::string_view text);
// `type` gives the fields. The text may be a whole literal, as in INTERVAL '1 02' DAY TO HOUR.
std::optional<int64_t> read_interval(std::string_view text, const DataType& type);

std::string date_text(int64_t days);
std::string timestamp_text(int64_t local);
std::string interval_text(int64_t amount, const DataType& type);

// Without the spaces and control characters at its ends.
std::string_view trim_all(std::string_view text);

}  // namespace nunatak::spark
