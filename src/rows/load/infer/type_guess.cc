#include "rows/load/infer/type_guess.h"

#include <algorithm>
#include <array>

#include "kernel/base/error.h"
#include "kernel/base/limits.h"
#include "kernel/base/text.h"
#include "kernel/types/fit.h"
#include "kernel/types/value_text.h"
#include "rows/load/columns.h"
#include "rows/load/text/cell_values.h"

namespace nunatak {
namespace {

using enum TypeId;
using namespace guess_bits;

struct Traits {
  unsigned fits = 0;
  int whole_digits = 0;
  int scale = 0;
};

// Leading zeros and a plus sign mark codes and telephone numbers, which stay text.
Traits read_number(std::string_view text) {
  std::string_view rest = text.substr(text.starts_with('-'));
  for (const std::string_view word : {"nan", "inf", "infinity"}) {
    if (equals_ignoring_case(rest, word)) return {bit(kDouble)};
  }
  const bool starts_with_zero = rest.starts_with('0');
  Traits number{.whole_digits = static_cast<int>(take_digits(rest).size())};
  if (starts_with_zero && number.whole_digits > 1) return {};
  const bool has_point = rest.starts_with('.');
  if (has_point) {
    rest.remove_prefix(1);
    number.scale = static_cast<int>(take_digits(rest).size());
    if (number.scale == 0) return {};
  }
  const int digits = number.whole_digits + number.scale;
  if (digits == 0) return {};
  if ((rest.empty() && digits <= 15) || keeps_digits(kDouble, text)) number.fits |= bit(kDouble);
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

Traits read_value(std::string_view text, Written written) {
  if (written == Written::kAsJsonString) {
    const bool is_real = text == "NaN" || text == "Infinity" || text == "-Infinity";
    return {is_real ? bit(kDouble) : read_moment(text)};
  }
  text = trim(text);
  if (!text.empty() && is_letter(text[0]) && spell_boolean(text)) return {bit(kBoolean)};
  const Traits number = read_number(text);
  return number.fits != 0 ? number : Traits{read_moment(text)};
}

unsigned signs_of(std::string_view text, const Traits& traits, bool is_weak) {
  if (traits.fits == bit(kBoolean)) {
    if (text.size() == 1) return kLetterY << std::string_view("yntf").find(to_lower(text));
    return equals_ignoring_case(text, "no") ? 0U : kPlainValue;
  }
  const bool is_beyond_int =
      (traits.fits & bit(kLong)) != 0 && traits.whole_digits > 9 && !parse_number<int32_t>(text);
  const bool has_time = (traits.fits & (bit(kTimestamp) | bit(kDate))) == bit(kTimestamp);
  return (is_weak ? 0U : kPlainValue) | (is_beyond_int ? kBeyondInt : 0U) |
         (has_time ? kTimeOfDay : 0U);
}

}  // namespace

bool supports_guess(const Type& type, std::string_view text, Written written) {
  return type.id == kString || (read_value(text, written).fits & bit(type.id)) != 0;
}

TypeGuess TypeGuess::of_rows(const Fields* known) {
  TypeGuess rows;
  rows.known_members_ = known;
  return rows;
}

void TypeGuess::narrow(unsigned fits) {
  fits_ &= fits;
  if (fits_ == 0) members_.clear();
}

void TypeGuess::observe(std::string_view text, Written written, ColumnSpelling& spelling) {
  using State = ColumnSpelling::Standard::State;
  constexpr int64_t kPlenty = 1000;
  const bool is_watched = known_ != nullptr && is_stored_as_number(known_->type) && !has_misfit_;
  // Nothing could make it other than text.
  if (text_values_ > typed_values_ + kPlenty && !is_watched) return;
  text = trim(text);
  if (is_null_word(text)) {
    if (null_word_.empty() && written == Written::kBare) null_word_ = text;
    return;
  }
  const auto standard = spelling.standardize(text, written, nullptr);
  const std::string_view value = standard ? standard->text : text;
  const bool is_contrary = standard && standard->state == State::kText;
  const Traits traits = is_contrary ? Traits() : read_value(value, written);
  narrow(traits.fits);
  const bool is_sure = !standard || standard->doubt.empty();
  if (is_watched && is_sure &&
      (traits.fits & bit(known_->type.id == kInt ? kLong : known_->type.id)) == 0)
    has_misfit_ = !fits_as_written(known_->type, text, written, spelling);
  if (traits.fits == 0) {
    if (text_values_++ > 0) return;
    first_text_ = excerpt(text);
    advice_ = is_contrary ? standard->doubt : spelling_advice(text);
    return;
  }
  ++typed_values_;
  signs_ |= signs_of(value, traits, standard && standard->is_weak);
  whole_digits_ = std::max(whole_digits_, traits.whole_digits);
  scale_ = std::max(scale_, traits.scale);
  if (standard && doubt_.empty()) doubt_ = standard->doubt;
}

void TypeGuess::observe(const Json& json, FileSpelling& spelling) {
  switch (json.kind()) {
    case Json::Kind::kNull: return;
    case Json::Kind::kArray:
      narrow(bit(kList));
      if (fits_ == 0) return;
      member("element", 0);
      for (const Json& item : json.items()) members_[0].observe(item, spelling);
      return;
    case Json::Kind::kObject:
      narrow(bit(kStruct));
      for (size_t i = 0; fits_ != 0 && i < json.members().size(); ++i) {
        member(json.members()[i].key(), i).observe(json.members()[i], spelling);
      }
      return;
    default:
      ColumnSpelling column(spelling, json.key());
      const bool is_string = json.kind() == Json::Kind::kString;
      observe(json.text(), is_string ? Written::kAsJsonString : Written::kAsJsonToken, column);
  }
}

TypeGuess& TypeGuess::member(std::string_view name, size_t hint) {
  if (hint < members_.size() && members_[hint].name_ == name) return members_[hint];
  // SQL could not tell userId from userID.
  const auto found = std::ranges::find_if(
      members_, [&](const TypeGuess& one) { return equals_ignoring_case(one.name_, name); });
  if (found != members_.end()) return *found;
  if (members_.size() == kMaxLoadedColumns) {
    fail(kInvalidArgument,
         "{} is past the limit of {} columns or keys; if they are data, give a schema with a map",
         excerpt(name), kMaxLoadedColumns);
  }
  members_.emplace_back().name_ = name;
  if (known_members_ != nullptr) members_.back().known_ = match_column(*known_members_, name);
  return members_.back();
}

const TypeGuess* TypeGuess::member_like(std::string_view name) const {
  const auto found = std::ranges::find(members_, loose_name(name),
                                       [](const TypeGuess& one) { return loose_name(one.name_); });
  return found != members_.end() ? &*found : nullptr;
}

void TypeGuess::merge(const TypeGuess& other) {
  narrow(other.fits_);
  signs_ |= other.signs_;
  is_unnamed |= other.is_unnamed;
  has_misfit_ |= other.has_misfit_;
  whole_digits_ = std::max(whole_digits_, other.whole_digits_);
  scale_ = std::max(scale_, other.scale_);
  if (text_values_ == 0) {
    first_text_ = other.first_text_;
    advice_ = other.advice_;
  }
  if (null_word_.empty()) null_word_ = other.null_word_;
  if (doubt_.empty()) {
    doubt_ = other.doubt_;
    doubt_file_ = other.doubt_file_;
  }
  typed_values_ += other.typed_values_;
  text_values_ += other.text_values_;
  const bool was_empty = members_.empty();
  for (size_t i = 0; fits_ != 0 && i < other.members_.size(); ++i) {
    std::string name = other.members_[i].name_;
    const bool is_known = was_empty || (i < members_.size() && members_[i].name_ == name) ||
                          std::ranges::count(members_, name, &TypeGuess::name_) > 0;
    const TypeGuess* alike = is_known ? nullptr : member_like(name);
    if (alike != nullptr &&
        std::ranges::count(other.members_, alike->name_, &TypeGuess::name_) == 0) {
      name = alike->name_;
    }
    member(name, i).merge(other.members_[i]);
  }
}

void TypeGuess::place_doubts(const std::string& file) {
  if (!doubt_.empty()) doubt_file_ = file;
  for (TypeGuess& member : members_) member.place_doubts(file);
}

bool TypeGuess::is_decided() const {
  return std::ranges::all_of(members_, [](const TypeGuess& member) {
    if (member.is_left_out()) return true;
    const bool is_empty_object = member.fits_ == bit(kStruct) && member.members_.empty();
    const bool is_in_doubt = member.fits_ != 0 && !member.doubt_.empty();
    return member.fits_ != ~0U && !is_empty_object && !is_in_doubt && member.is_decided();
  });
}

std::string TypeGuess::first_absent(const Fields& fields) const {
  for (const Field& field : fields) {
    const TypeGuess* found = member_like(field.name);
    if (found == nullptr) return field.name;
    if (field.type.id != kStruct || found->members_.empty()) continue;
    const std::string inner = found->first_absent(field.type.fields);
    if (!inner.empty()) return field.name + "." + inner;
  }
  return "";
}

}  // namespace nunatak
