#include "rows/arrow/convert.h"

#include <arrow/compute/api_vector.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>

#include "kernel/base/text.h"
#include "kernel/types/fit.h"
#include "kernel/types/value_text.h"
#include "kernel/types/values.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"

namespace nunatak {
namespace {

using enum TypeId;
using Id = arrow::Type;

bool is_text(Id::type id) { return arrow::is_string(id) || id == Id::STRING_VIEW; }

// Whether Arrow's safe cast between the two keeps each value or fails.
bool casts_exactly(Id::type from, const Type& to) {
  const bool is_date = from == Id::DATE32 || from == Id::DATE64;
  switch (to.id) {
    case kInt:
    case kLong: return arrow::is_numeric(from) || arrow::is_decimal(from);
    case kFloat: return from == Id::HALF_FLOAT || arrow::is_integer(from);
    case kDouble: return arrow::is_numeric(from);
    case kDecimal:
      return arrow::is_decimal(from) || (from == Id::UINT64 && to.precision - to.scale >= 20);
    case kDate: return is_date;
    case kTime: return from == Id::TIME32 || from == Id::TIME64;
    default:
      if (is_timestamp(to)) return from == Id::TIMESTAMP;
      if (!is_string_or_bytes(to) || (to.id == kUuid && is_text(from))) return false;
      return arrow::is_base_binary_like(from) || arrow::is_binary_view_like(from) ||
             from == Id::FIXED_SIZE_BINARY;
  }
}

Type type_of(const ArrayPtr& array) { return from_arrow(arrow::Field("", array->type())).type; }

ArrayPtr as_seconds(const ArrayPtr& durations) {
  const Type type = type_of(durations);
  ArrayPtr counts = unwrap(durations->View(arrow::int64()));
  if (type.id == kLong) return counts;
  return unwrap(unwrap(arrow::compute::Cast(*counts, arrow::decimal128(type.precision, 0)))
                    ->View(to_arrow(type)));
}

// Halves the array until the first value that fails is alone, so as to name it.
ArrayPtr cast_exactly(const ArrayPtr& array, const Type& to, ErrorCode code) {
  auto cast = arrow::compute::Cast(*array, to_arrow(to));
  if (cast.ok() || !cast.status().IsInvalid()) return unwrap(std::move(cast), code);
  if (const int64_t half = array->length() / 2; half > 0) {
    cast_exactly(array->Slice(0, half), to, code);
    cast_exactly(array->Slice(half), to, code);
    check(cast.status(), code);
  }
  const std::string text = unwrap(array->GetScalar(0))->ToString();
  fail(code, "{}", describe_misfit(text, to, loss_in(text, to)));
}

ArrayPtr fit_each(const ArrayPtr& array, const Type& from, const Type& to, ErrorCode code) {
  const ArrayPtr source = cast_exactly(array, from, code);
  const auto builder = unwrap(arrow::MakeBuilder(to_arrow(to)));
  check(builder->Reserve(source->length()));
  try {
    for (int64_t row = 0; row < source->length(); ++row)
      append_value(*builder, fit_value(from, value_at(*source, row), to));
  } catch (const Error& error) {
    fail(code, "{}", error.what());
  }
  return unwrap(builder->Finish());
}

// What a file may hold for a column of this type. Less than what a user may bring.
bool is_stored_as(const Type& from, const Type& to) {
  const auto is_moment = [](const Type& type) { return type.id == kDate || is_timestamp(type); };
  return (is_number(from) && is_number(to)) || (is_moment(from) && is_moment(to)) ||
         (from.id == kString && to.id == kUuid);
}

}  // namespace

ArrayPtr plain_array(ArrayPtr array) {
  if (array->type_id() == Id::EXTENSION) {
    return plain_array(static_cast<const arrow::ExtensionArray&>(*array).storage());
  }
  if (array->type_id() != Id::DICTIONARY) return array;
  const auto& encoded = static_cast<const arrow::DictionaryArray&>(*array);
  ArrayPtr values = plain_array(encoded.dictionary());
  if (arrow::is_binary_view_like(values->type_id())) {  // Arrow cannot take from views.
    values = unwrap(arrow::compute::Cast(
        *values, is_text(values->type_id()) ? arrow::utf8() : arrow::binary()));
  }
  return unwrap(arrow::compute::Take(*values, *encoded.indices()));
}

ArrayPtr uuids_as_text(const ArrayPtr& array) {
  return fit_each(array, kUuid, kString, kInvalidArgument);
}

ArrayPtr convert(const ArrayPtr& array, const Type& type, bool incoming, ErrorCode code) {
  const auto target = to_arrow(type);
  if (array->type()->Equals(*target)) return array;
  const Id::type from = array->type_id();
  if (array->null_count() == array->length()) return constant_array(type, {}, array->length());
  if (incoming && from == Id::DURATION) return convert(as_seconds(array), type, true, code);
  if (incoming && from == Id::TIMESTAMP) require_fit(type_of(array), type);
  if (casts_exactly(from, type)) {
    auto cast = arrow::compute::Cast(*array, target);
    if (cast.ok()) return *cast;
    // Arrow refuses a large integer for a float, even one that it holds exactly.
    if (!is_floating(type)) return cast_exactly(array, type, code);
  }
  const bool is_temporal = nunatak::is_temporal(type);
  if (!incoming && is_temporal && from == (type.id == kDate ? Id::INT32 : Id::INT64)) {
    return unwrap(array->View(target));
  }
  const Type given = type_of(array);
  if (incoming ? fit_of(given, type) == Fit::kNever : !is_stored_as(given, type))
    fail(code, "it holds {}, not {}", array->type()->ToString(), type.to_string());
  return fit_each(array, given, type, code);
}

}  // namespace nunatak
