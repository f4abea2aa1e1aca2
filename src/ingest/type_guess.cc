#include "ingest/type_guess.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "ingest/spelling.h"
#include "types/value_text.h"

namespace nunatak {
namespace {

using enum TypeId;

constexpr int kDecimalDigits = 38;

constexpr unsigned bit(TypeId id) { return 1U << static_cast<int>(id); }
constexpr unsigned kWholeNumber = 1U << 31;

struct Evidence {
  unsigned fits = 0;
  int whole_digits = 0;
  int scale = 0;
};

// Without sign, point, exponent, or zeros at either end.
std::string significant_digits(std::string_view number) {
  std::string digits;
  for (const char c : number) {
    if (c == 'e' || c == 'E') break;
    if (is_digit(c) && (c != '0' || !digits.empty())) digits += c;
  }
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits;
}

template <typename Real>
bool prints_back(std::string_view number) {
  const auto value = parse_number<Real>(number);
  if (!value) return false;
  const std::string digits = significant_digits(number);
  if (digits.size() <= std::numeric_limits<Real>::digits10) return true;
  std::array<char, 128> out;
  const auto matches = [&](auto... precision) {
    const auto [end, error] = std::to_chars(out.data(), out.data() + out.size(), *value,
                                            std::chars_format::scientific, precision...);
    return error == std::errc() && significant_digits({out.data(), end}) == digits;
  };
  return matches() || matches(static_cast<int>(digits.size()) - 1);
}

// Leading zeros and a plus sign mark codes and telephone numbers, which stay text.
Evidence read_number(std::string_view text) {
  std::string_view rest = text.substr(text.starts_with('-'));
  for (const std::string_view word : {"nan", "inf", "infinity"}) {
    if (equals_ignoring_case(rest, word)) return {bit(kDouble)};
  }
  const auto take_digits = [&] {
    const auto count = std::ranges::find_if_not(rest, is_digit) - rest.begin();
    rest.remove_prefix(count);
    return static_cast<int>(count);
  };
  const bool starts_with_zero = rest.starts_with('0');
  Evidence number{.whole_digits = take_digits()};
  if (starts_with_zero && number.whole_digits > 1) return {};
  const bool has_point = rest.starts_with('.');
  if (has_point) {
    rest.remove_prefix(1);
    number.scale = take_digits();
    if (number.scale == 0) return {};
  }
  const int digits = number.whole_digits + number.scale;
  if (digits == 0) return {};
  if ((rest.empty() && digits <= 15) || prints_back<double>(text)) number.fits |= bit(kDouble);
  if (!rest.empty()) return number;
  number.fits |= bit(kDecimal);
  if (has_point) return number;
  number.fits |= kWholeNumber | (digits < 19 || parse_number<int64_t>(text) ? bit(kLong) : 0);
  return number;
}

unsigned read_moment(std::string_view text) {
  if (text.size() >= 8 && text[2] == ':') return parse_count(kTime, text) ? bit(kTime) : 0;
  const bool is_date = text.size() == 10;
  if (!is_date && (text.size() < 15 || (text[10] != 'T' && text[10] != ' '))) return 0;
  const auto moment = parse_timestamp(text);
  if (!moment) return 0;
  const TypeId micros = moment->has_offset ? kTimestampTz : kTimestamp;
  const TypeId nanos = moment->has_offset ? kTimestampTzNs : kTimestampNs;
  return (is_date ? bit(kDate) : 0) | (moment->nanoseconds % 1000 == 0 ? bit(micros) : 0) |
         (std::abs(moment->seconds) < INT64_MAX / 1'000'000'000 ? bit(nanos) : 0);
}

Evidence read_value(std::string_view text, Written written) {
  if (written == Written::kAsJsonString) return {read_moment(text)};
  text = trim(text);
  if (equals_ignoring_case(text, "true") || equals_ignoring_case(text, "false")) {
    return {bit(kBoolean)};
  }
  const Evidence number = read_number(text);
  return number.fits != 0 ? number : Evidence{read_moment(text)};
}

}  // namespace

bool supports_guess(const Type& type, std::string_view text, Written written) {
  return type.id == kString || (read_value(text, written).fits & bit(type.id)) != 0;
}

bool keeps_digits(const Type& type, std::string_view number) {
  return type.id == kFloat ? prints_back<float>(number) : prints_back<double>(number);
}

void TypeGuess::narrow(unsigned fits) {
  fits_ &= fits;
  if (fits_ == 0) members_.clear();
}

void TypeGuess::observe(std::string_view text, Written written, std::string_view original) {
  const Evidence evidence = read_value(text, written);
  narrow(evidence.fits);
  whole_digits_ = std::max(whole_digits_, evidence.whole_digits);
  scale_ = std::max(scale_, evidence.scale);
  if (evidence.fits != 0) {
    ++typed_values_;
  } else if (text_values_++ == 0) {
    first_text_ = excerpt(original.empty() ? text : original);
    if (written == Written::kBare) advice_ = spelling_advice(text);
  }
}

void TypeGuess::observe(const Json& json) {
  switch (json.kind()) {
    case Json::Kind::kNull: return;
    case Json::Kind::kString: return observe(json.text(), Written::kAsJsonString);
    case Json::Kind::kArray:
      narrow(bit(kList));
      if (fits_ == 0) return;
      member("element", 0);
      for (const Json& item : json.items()) members_[0].observe(item);
      return;
    case Json::Kind::kObject:
      narrow(bit(kStruct));
      for (size_t i = 0; fits_ != 0 && i < json.members().size(); ++i) {
        member(json.members()[i].key(), i).observe(json.members()[i]);
      }
      return;
    default: return observe(json.text());
  }
}

TypeGuess& TypeGuess::member(std::string_view name, size_t hint) {
  if (hint < members_.size() && members_[hint].name_ == name) return members_[hint];
  const auto found = std::ranges::find(members_, name, &TypeGuess::name_);
  if (found != members_.end()) return *found;
  if (members_.size() == kMaxLoadedColumns) {
    fail(kInvalidArgument,
         "{} is past the limit of {} columns or keys; if they are data, give a schema with a map",
         excerpt(name), kMaxLoadedColumns);
  }
  members_.emplace_back().name_ = name;
  return members_.back();
}

void TypeGuess::merge(const TypeGuess& other) {
  narrow(other.fits_);
  whole_digits_ = std::max(whole_digits_, other.whole_digits_);
  scale_ = std::max(scale_, other.scale_);
  if (text_values_ == 0) {
    first_text_ = other.first_text_;
    advice_ = other.advice_;
  }
  typed_values_ += other.typed_values_;
  text_values_ += other.text_values_;
  for (size_t i = 0; fits_ != 0 && i < other.members_.size(); ++i) {
    member(other.members_[i].name_, i).merge(other.members_[i]);
  }
}

bool TypeGuess::is_decided() const {
  return std::ranges::all_of(members_, [](const TypeGuess& member) {
    const bool is_empty_object = member.fits_ == bit(kStruct) && member.members_.empty();
    return member.fits_ != ~0U && !is_empty_object && member.is_decided();
  });
}

Fields TypeGuess::columns(int format_version) const {
  Fields fields;
  for (const TypeGuess& member : members_) {
    fields.push_back({.name = member.name_, .type = member.type(format_version)});
  }
  return fields;
}

Type TypeGuess::type(int format_version) const {
  const auto fits = [&](TypeId id) { return (fits_ & bit(id)) != 0; };
  if (fits_ == ~0U) return kString;
  if (fits(kList)) return Type::list_of(columns(format_version).at(0));
  if (fits(kStruct) && !members_.empty()) return Type::struct_of(columns(format_version));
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

void TypeGuess::warn_of_odd_values(const Runtime& runtime) const {
  for (const TypeGuess& member : members_) {
    const bool is_mostly_typed =
        member.text_values_ > 0 && member.text_values_ < member.typed_values_;
    if (is_mostly_typed || !member.advice_.empty()) {
      runtime.warn(str("column {} is loaded as string, because it holds {}{}{}",
                       excerpt(member.name_), member.first_text_,
                       member.advice_.empty() ? "" : "; ", member.advice_));
    }
    member.warn_of_odd_values(runtime);
  }
}

}  // namespace nunatak
