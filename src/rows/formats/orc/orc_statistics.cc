#include "rows/formats/orc/orc_statistics.h"

#include <cmath>

#include "kernel/types/values.h"

namespace nunatak {
namespace {

using enum TypeId;

// Null unless the statistics are of this kind and have both bounds.
template <typename Kind>
const Kind* bounded(const orc::ColumnStatistics& statistics) {
  const auto* typed = dynamic_cast<const Kind*>(&statistics);
  return typed != nullptr && typed->hasMinimum() && typed->hasMaximum() ? typed : nullptr;
}

template <typename Kind>
void take_bounds(const orc::ColumnStatistics& statistics, ColumnStats& stats) {
  if (const Kind* typed = bounded<Kind>(statistics)) {
    stats.lower = typed->getMinimum();
    stats.upper = typed->getMaximum();
  }
}

void take_float_bounds(const orc::ColumnStatistics& statistics, ColumnStats& stats) {
  // A NaN hides other values from the bounds, and only the sum shows that there was one.
  const auto* reals = bounded<orc::DoubleColumnStatistics>(statistics);
  if (reals == nullptr || !reals->hasSum() || std::isnan(reals->getSum())) return;
  take_bounds<orc::DoubleColumnStatistics>(statistics, stats);
  if (is_nan(stats.lower) || is_nan(stats.upper)) stats.lower = stats.upper = {};
}

void take_string_bounds(const orc::ColumnStatistics& statistics, ColumnStats& stats) {
  take_bounds<orc::StringColumnStatistics>(statistics, stats);
  // The C++ writer stops comparing at a zero byte.
  for (Value* bound : {&stats.lower, &stats.upper}) {
    if (!bound->is_null() && bound->bytes().find('\0') != std::string::npos) *bound = {};
  }
}

Value unscaled_bound(const orc::Decimal& bound, int scale) {
  if (bound.scale < 0 || bound.scale > scale) return {};
  const Int128 digits = Int128{bound.value.getHighBits()} << 64 | bound.value.getLowBits();
  const Int128 limit = power_of_ten(38 - (scale - bound.scale));
  if (digits >= limit || digits <= -limit) return {};
  return digits * power_of_ten(scale - bound.scale);
}

void take_decimal_bounds(const orc::Reader& file, const orc::ColumnStatistics& statistics,
                         int scale, ColumnStats& stats) {
  // Older Java writers recorded wrong bounds, and others use exponents, which the library misreads.
  const bool trusted = file.getWriterId() == orc::ORC_CPP_WRITER ||
                       (file.getWriterId() == orc::ORC_JAVA_WRITER &&
                        file.getWriterVersion() >= orc::WriterVersion_ORC_517);
  const auto* decimals = bounded<orc::DecimalColumnStatistics>(statistics);
  if (!trusted || decimals == nullptr) return;
  stats.lower = unscaled_bound(decimals->getMinimum(), scale);
  stats.upper = unscaled_bound(decimals->getMaximum(), scale);
}

void take_timestamp_bounds(const orc::StripeInformation& stripe,
                           const orc::ColumnStatistics& statistics, const Type& type,
                           ColumnStats& stats) {
  const auto* moments = bounded<orc::TimestampColumnStatistics>(statistics);
  if (moments == nullptr) return;
  // Writers round to milliseconds in different ways, and disagree on the offsets of zones.
  const std::string& zone = stripe.getWriterTimezone();
  const int64_t slack_ms = zone == "UTC" || zone == "GMT" ? 1000 : 26 * 3'600'000;
  const auto to_ticks = [&](Int128 milliseconds) {
    const Int128 ticks = milliseconds * (ticks_per_second(type) / 1000);
    return ticks == static_cast<int64_t>(ticks) ? Value(static_cast<int64_t>(ticks)) : Value();
  };
  stats.lower = to_ticks(Int128{moments->getMinimum()} - slack_ms);
  stats.upper = to_ticks(Int128{moments->getMaximum()} + slack_ms);
}

}  // namespace

ColumnStats stripe_column_stats(const orc::Reader& file, const orc::StripeInformation& stripe,
                                const orc::Statistics& statistics, const orc::Type& column,
                                const Type& type) {
  const uint64_t rows = stripe.getNumberOfRows();
  // An absent count reads as 0, so the root's count shows whether the writer kept them.
  if (column.getColumnId() >= statistics.getNumberOfColumns() || type.is_nested() ||
      statistics.getColumnStatistics(0)->getNumberOfValues() != rows) {
    return {};
  }
  const auto& own = *statistics.getColumnStatistics(static_cast<uint32_t>(column.getColumnId()));
  ColumnStats stats{.may_have_nulls = own.getNumberOfValues() != rows,
                    .may_have_nans = own.getNumberOfValues() > 0 && is_floating(type),
                    .may_have_values = own.getNumberOfValues() > 0};
  if (type.id == kInt || type.id == kLong || type.id == kTime) {
    take_bounds<orc::IntegerColumnStatistics>(own, stats);
  } else if (type.id == kDate) {
    take_bounds<orc::DateColumnStatistics>(own, stats);
  } else if (is_floating(type)) {
    take_float_bounds(own, stats);
  } else if (type.id == kString && column.getKind() != orc::CHAR) {
    take_string_bounds(own, stats);
  } else if (type.id == kDecimal) {
    take_decimal_bounds(file, own, type.scale, stats);
  } else if (is_timestamp(type)) {
    take_timestamp_bounds(stripe, own, type, stats);
  } else if (const auto* flags = dynamic_cast<const orc::BooleanColumnStatistics*>(&own);
             type.id == kBoolean && flags != nullptr && flags->hasCount()) {
    stats.lower = flags->getFalseCount() == 0;
    stats.upper = flags->getTrueCount() > 0;
  }
  return stats;
}

}  // namespace nunatak
