// The part of TypeGuess that turns evidence into columns.

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "rows/load/columns.h"
#include "rows/load/infer/type_guess.h"

namespace nunatak {
namespace {

using enum TypeId;
using namespace guess_bits;

constexpr int kDecimalDigits = 38;
constexpr int kFloatDigits = 7;

}  // namespace

void TypeGuess::extend(Fields& fields, int format_version, const Warn& warn) const {
  Fields added;
  for (const TypeGuess& member : members_) {
    if (member.is_left_out()) continue;
    const Field* known = match_column(fields, member.name_);
    const bool is_taken = known != nullptr && known->name != member.name_ &&
                          std::ranges::count(members_, known->name, &TypeGuess::name_) > 0;
    if (known == nullptr || is_taken) {
      added.push_back(member.field(format_version, warn));
    } else {
      member.widen(fields[known - fields.data()].type, format_version, warn);
    }
  }
  fields.insert(fields.end(), added.begin(), added.end());
}

Fields TypeGuess::misfits(int format_version) const {
  Fields types;
  for (const TypeGuess& member : members_) {
    if (member.has_misfit_)
      types.push_back({.name = member.name_, .type = member.primitive_type(format_version)});
  }
  return types;
}

void TypeGuess::widen(Type& type, int format_version, const Warn& warn) const {
  if (type.id == kStruct && fits_ == bit(kStruct)) extend(type.fields, format_version, warn);
  if (type.id == kList && fits_ == bit(kList)) {
    members_.at(0).widen(type.fields[0].type, format_version, warn);
  }
  if (type.id == kInt && (signs_ & kBeyondInt) != 0) type = kLong;
  if (type.id == kFloat && whole_digits_ > kFloatDigits) type = kDouble;
  if (type.id == kDecimal && whole_digits_ + type.scale <= kDecimalDigits) {
    type.precision = std::max(type.precision, whole_digits_ + type.scale);
  }
  if (type.id == kDate && (signs_ & kTimeOfDay) != 0 && format_version >= 3) type = kTimestamp;
  if (type.id == kUnknown && fits_ != ~0U) type = field(format_version, warn).type;
}

Field TypeGuess::field(int format_version, const Warn& warn) const {
  if (fits_ == bit(kList)) {
    return {.name = name_, .type = Type::list_of(members_.at(0).field(format_version, warn))};
  }
  if (fits_ == bit(kStruct) && !members_.empty()) {
    Fields fields;
    extend(fields, format_version, warn);
    return {.name = name_, .type = Type::struct_of(std::move(fields))};
  }
  const Type type = primitive_type(format_version);
  if (type.id != kString && !doubt_.empty()) {
    fail(kInvalidArgument, "{}, column {}: {}", doubt_file_, excerpt(name_), doubt_);
  }
  warn_of_surprise(type, warn);
  return {.name = name_, .type = type};
}

Type TypeGuess::primitive_type(int format_version) const {
  const auto fits = [&](TypeId id) { return (fits_ & bit(id)) != 0; };
  const auto shows = [&](unsigned signs) { return (signs_ & signs) == signs; };
  const bool is_pair_of_letters =
      signs_ == (kLetterY | kLetterN) || signs_ == (kLetterT | kLetterF);
  if (!shows(kPlainValue) && !is_pair_of_letters) return kString;
  if (fits(kLong)) return kLong;
  const bool is_decimal = fits(kDecimal) && whole_digits_ + scale_ <= kDecimalDigits;
  if (is_decimal && ((fits_ & kWholeNumber) != 0 || !fits(kDouble))) {
    return Type::decimal(kDecimalDigits, scale_);
  }
  for (const TypeId id : {kBoolean, kDouble, kDate, kTime, kTimestamp, kTimestampTz}) {
    if (fits(id)) return id;
  }
  for (const TypeId id : {kTimestampNs, kTimestampTzNs}) {
    if (fits(id) && format_version >= 3) return id;
  }
  return kString;
}

void TypeGuess::warn_of_surprise(const Type& type, const Warn& warn) const {
  const std::string column = "column " + excerpt(name_);
  if (type.id != kString) return;
  const bool is_mostly_typed =
      (signs_ & kPlainValue) != 0 && text_values_ > 0 && text_values_ <= typed_values_;
  if (fits_ == ~0U && null_word_.empty()) {
    warn(column + " is loaded as string, because it holds no values; `schema` gives its type");
  } else if (is_mostly_typed || !advice_.empty()) {
    warn(str("{} is loaded as string, because it holds {}{}{}", column, first_text_,
             advice_.empty() ? "" : "; ", advice_));
  } else if (fits_ == 0 && text_values_ == 0 && typed_values_ > 0) {
    warn(column + " is loaded as string, because no other type holds all its values");
  } else if (!null_word_.empty()) {
    warn(str("{} keeps {} as text; if it means null, give `null_texts={}`", column,
             excerpt(null_word_), excerpt(null_word_)));
  }
}

}  // namespace nunatak
