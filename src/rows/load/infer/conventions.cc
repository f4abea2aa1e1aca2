#include "rows/load/infer/conventions.h"

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/types/calendar.h"
#include "rows/load/columns.h"

namespace nunatak {
namespace {

using enum TypeId;
using State = ColumnSpelling::Standard::State;

constexpr std::string_view kNumberFlags = "give `decimal_mark='.'` or `decimal_mark=','`";

bool is_iso_moment(std::string_view text) {
  return text.size() >= 10 && text[4] == '-' && text[7] == '-' && is_digit(text[9]) &&
         (text.size() == 10 || (text.size() > 13 && text[13] == ':')) && parse_timestamp(text);
}

std::string date_flags(std::string_view text) {
  const char mark = text[text.find_first_not_of("0123456789")];
  return str("give `date_format=%d{0}%m{0}%Y` or %m{0}%d{0}%Y", mark);
}

}  // namespace

FileSpelling::FileSpelling(const LoadOptions& options, NumberStyle style, bool is_guessing,
                           Survey survey)
    : options_(options), style_(style), is_guessing_(is_guessing), survey_(std::move(survey)) {}

FileSpelling::Column& FileSpelling::column_named(std::string_view name) {
  const auto found = columns_.find(name);
  return found != columns_.end() ? found->second : columns_[std::string(name)];
}

void FileSpelling::observe(std::string_view column, std::string_view text) {
  text = trim(text);
  if (is_null_word(text) || std::ranges::all_of(text, is_digit) || is_iso_moment(text)) return;
  Column& seen = column_named(column);
  Spelled spelled = spell_number(text);
  Signs& signs = seen.kinds[spelled ? kNumber : kDate];
  if (!spelled) spelled = spell_date(text);
  if (!spelled) {
    seen.has_text = true;
  } else if (spelled.is_ambiguous()) {
    signs.is_ambiguous = true;
    signs.has_point |= text.find('.') != text.npos;
  } else if (!spelled.is_neutral()) {
    signs.needs[spelled.readings[kFirst].empty() ? kSecond : kFirst] = true;
    signs.has_both_marks |= text.find(',') != text.npos && text.find('.') != text.npos;
  }
}

void FileSpelling::decide(Kind kind) {
  const auto way_of = [](std::array<bool, 2> needs) {
    return needs[kFirst] ? (needs[kSecond] ? kMixed : kFirst) : (needs[kSecond] ? kSecond : kOpen);
  };
  std::array<bool, 2> file_needs{};
  for (const auto& [name, column] : columns_) {
    for (const Way way : {kFirst, kSecond}) {
      file_needs[way] |= !column.has_text && column.kinds[kind].needs[way];
    }
  }
  for (auto& [name, column] : columns_) {
    Signs& signs = column.kinds[kind];
    if (signs.way == kOpen) signs.way = way_of(signs.needs);
    if (signs.way == kOpen && signs.is_ambiguous && way_of(file_needs) != kMixed) {
      signs.way = way_of(file_needs);
    }
  }
}

bool FileSpelling::survey_more() {
  has_surveyed_ = true;
  if (survey_ && !survey_(std::bind_front(&FileSpelling::observe, this))) survey_ = nullptr;
  for (const Kind kind : {kNumber, kDate}) decide(kind);
  return survey_ != nullptr;
}

FileSpelling::Way FileSpelling::known_way(std::string_view column) {
  if (options_.decimal_mark != 0) return options_.decimal_mark == '.' ? kFirst : kSecond;
  if (style_ <= NumberStyle::kPointOnly) return kFirst;
  if (!has_surveyed_) return kOpen;
  const std::lock_guard lock(mutex_);
  return column_named(column).kinds[kNumber].way;
}

FileSpelling::Way FileSpelling::settle(std::string_view name, Kind kind) {
  if (kind == kNumber && options_.decimal_mark != 0) return known_way(name);
  const std::lock_guard lock(mutex_);
  const Column& column = column_named(name);
  const Signs& signs = column.kinds[kind];
  const auto is_moot = [&] { return is_guessing_ && column.has_text; };
  while (signs.way == kOpen && !is_moot() && survey_more()) {
  }
  if (kind == kDate || signs.way != kSecond) return signs.way;
  // Points have been taken as decimal without a survey, so there must be none that are not.
  while (style_ <= NumberStyle::kPointOnly && !is_moot() && survey_more()) {
  }
  // "2,10" is as much a list as a number, where commas part fields or other numbers have points.
  bool is_doubtful = style_ == NumberStyle::kPoint && is_guessing_;
  for (const auto& [other, seen] : columns_) {
    const Signs& numbers = seen.kinds[kNumber];
    if (seen.has_text) continue;
    if (numbers.way == kSecond && numbers.has_point && style_ <= NumberStyle::kPointOnly)
      return kDoubtful;
    is_doubtful |= numbers.needs[kFirst];
  }
  return is_doubtful && !signs.has_both_marks ? kDoubtful : kSecond;
}

void FileSpelling::describe(std::vector<std::pair<std::string, std::string>>& dialect) {
  const auto any_column = [&](Kind kind, Way way) {
    return std::ranges::any_of(columns_, [&](const auto& column) {
      return !column.second.has_text && column.second.kinds[kind].way == way;
    });
  };
  const bool has_commas = options_.decimal_mark == ',' || any_column(kNumber, kSecond);
  dialect.emplace_back("decimal mark", has_commas ? "','" : "'.'");
  if (!options_.date_format.empty()) {
    dialect.emplace_back("dates", options_.date_format);
  } else if (any_column(kDate, kFirst) || any_column(kDate, kSecond)) {
    dialect.emplace_back("dates", any_column(kDate, kFirst) ? "day first" : "month first");
  }
}

ColumnSpelling::ColumnSpelling(FileSpelling& file, std::string_view name)
    : file_(file), name_(name), takes_date_format_(!is_epoch_format(file.options_.date_format)) {
  for (const std::string& named : file.options_.date_columns)
    takes_date_format_ |= loose_name(named) == loose_name(name);
  const Way way = file.known_way(name);
  if (way <= Way::kSecond) mark_ = ".,"[way];
}

std::optional<ColumnSpelling::Standard> ColumnSpelling::standardize(std::string_view text,
                                                                    Written written,
                                                                    const Type* type) {
  if (type == nullptr || is_temporal(*type)) {
    if (auto date = as_date(text, written, type)) return date;
  }
  if (written == Written::kAsJsonToken) return std::nullopt;
  if (type != nullptr && type->id == kBoolean) {
    const auto flag = spell_boolean(text);
    if (!flag) return std::nullopt;
    return Standard{*flag ? "true" : "false"};
  }
  if (type != nullptr ? !is_boolean_or_number(*type) : written != Written::kBare)
    return std::nullopt;
  if (file_.options_.padded_numbers && text.size() > 1 && text[0] == '0' && is_digit(text[1])) {
    while (text.size() > 1 && text[0] == '0' && is_digit(text[1])) text.remove_prefix(1);
    if (!spell_number(text)) return std::nullopt;
    return standardize(text, written, type).value_or(Standard{std::string(text)});
  }
  if (mark_ == '.' && parse_number<double>(text)) {
    // Whole numbers are seldom written with three decimals, but often with a point for thousands.
    const bool may_be_thousands = type != nullptr && (type->id == kInt || type->id == kLong) &&
                                  file_.options_.decimal_mark == 0 && text.ends_with(".000") &&
                                  spell_number(text).is_ambiguous();
    if (!may_be_thousands) return std::nullopt;
    return Standard{.doubt = str("{} could be {} or {}; {}", excerpt(text),
                                 text.substr(0, text.find('.')), spell_number(text).readings[1],
                                 kNumberFlags)};
  }
  Spelled spelled = spell_number(text);
  if (!spelled) return std::nullopt;
  return choose(text, std::move(spelled), FileSpelling::kNumber);
}

std::optional<ColumnSpelling::Standard> ColumnSpelling::as_date(std::string_view text,
                                                                Written written, const Type* type) {
  const std::string& format = file_.options_.date_format;
  if (!format.empty() && (type != nullptr || takes_date_format_)) {
    if (auto date = date_in_format(format, text, type)) return Standard{std::move(*date)};
  }
  if (type != nullptr && text.size() == 8) {
    auto date = date_in_format("%Y%m%d", text, type);
    if (date && (text[0] == '1' || text[0] == '2') && format.empty())
      return Standard{std::move(*date)};
  }
  if (written == Written::kAsJsonToken || is_iso_moment(text)) return std::nullopt;
  Spelled spelled = spell_date(text);
  if (!spelled) return std::nullopt;
  return choose(text, std::move(spelled), FileSpelling::kDate);
}

FileSpelling::Way ColumnSpelling::way_for(std::string_view text, const Spelled& spelled,
                                          FileSpelling::Kind kind) {
  if (!ways_[kind]) ways_[kind] = file_.settle(name_, kind);
  const Way way = *ways_[kind];
  if (way != Way::kOpen) return way;
  if (!spelled.is_ambiguous()) return spelled.readings[0].empty() ? Way::kSecond : Way::kFirst;
  if (kind == FileSpelling::kDate || file_.style_ == NumberStyle::kUnknown) return way;
  return text.find('.') != text.npos ? Way::kFirst : way;
}

ColumnSpelling::Standard ColumnSpelling::choose(std::string_view text, Spelled spelled,
                                                FileSpelling::Kind kind) {
  auto& readings = spelled.readings;
  if (spelled.is_neutral()) return {std::move(readings[0]), spelled.is_weak};
  const Way way = way_for(text, spelled, kind);
  if (way <= Way::kSecond && !readings[way].empty()) {
    return {std::move(readings[way]), spelled.is_weak};
  }
  const bool is_date = kind == FileSpelling::kDate;
  Standard unsure{readings[readings[0].empty()], spelled.is_weak,
                  is_date && way == Way::kOpen ? State::kAmbiguousDate : State::kText};
  if (way == Way::kOpen) {
    unsure.doubt = str("{} could be {} or {}; {}", excerpt(text), readings[0], readings[1],
                       is_date ? date_flags(text) : std::string(kNumberFlags));
  } else if (way == Way::kDoubtful) {
    unsure.doubt =
        str("the comma in {} may not be decimal; if it is, give `decimal_mark=','`", excerpt(text));
  } else {
    unsure.doubt =
        is_date ? str("{} is among dates with the day first and dates with the month first; {}",
                      excerpt(text), date_flags(text))
        : file_.options_.decimal_mark != 0
            ? str("{} is not a number with a decimal {}", excerpt(text),
                  mark_ == '.' ? "point" : "comma")
            : str("{} is among numbers with decimal points and numbers with decimal commas; {}",
                  excerpt(text), kNumberFlags);
  }
  return unsure;
}

}  // namespace nunatak
