// to_char and to_number, for pictures such as $9,999.99.

#include <ranges>

#include "sql/spark/functions/families.h"
#include "sql/spark/values/regex.h"

namespace nunatak::spark {
namespace {

struct Picture {
  explicit Picture(std::string_view text) {
    thread_local Regex form(R"(^(\$?)(9[09]*(?:,9[09]*)*|0[09]*(?:,0[09]*)*)(?:\.([09]+))?\z)");
    std::string plain = to_upper(text);
    std::ranges::replace(plain, 'G', ',');
    std::ranges::replace(plain, 'D', '.');
    form.start(plain);
    if (!form.find_next()) refuse("the number format {}", excerpt(text));
    dollar = form.group(1);
    whole = form.group(2);
    const int scale = static_cast<int>(form.group(3).size());
    type =
        DataType::decimal(static_cast<int>(std::ranges::count_if(whole, is_digit)) + scale, scale);
  }

  // It has no sign, and shows a number that it cannot hold as marks.
  std::string format(Decimal number) const {
    number.unscaled = number.unscaled < 0 ? -number.unscaled : number.unscaled;
    const auto held = round_decimal(number, type.scale, Rounding::kFloor, type);
    const bool fits = held && held == round_decimal(number, type.scale, Rounding::kCeiling, type);
    std::string digits =
        fits ? decimal_text({*held, type.scale}) : std::string(type.precision - type.scale, '#');
    const size_t point = std::min(digits.find('.'), digits.size());
    const std::string fraction =
        fits || type.scale == 0 ? digits.substr(point) : "." + std::string(type.scale, '#');
    digits.resize(digits == "0" ? 0 : point);
    std::string out = whole;
    for (char& c : out | std::views::reverse) {
      const bool pads = digits.empty() && whole[0] == '0';
      if (c == ',') {
        c = fits && (pads || !digits.empty()) ? ',' : ' ';
      } else {
        c = digits.empty() ? (pads ? '0' : ' ') : digits.back();
        if (!digits.empty()) digits.pop_back();
      }
    }
    return dollar + out + fraction;
  }

  std::string dollar;
  std::string whole;
  DataType type;
};

// It takes what the picture would write, with or without its blanks and last zeros.
Value read_number(const Row& r) {
  const auto& picture = r.compiled<Picture>(1);
  std::string digits = r.text(0);
  std::erase_if(digits, [](char c) { return c == '$' || c == ',' || c == ' '; });
  const auto number = parse_decimal(digits, picture.type);
  std::string written = number ? picture.format({*number, picture.type.scale}) : "";
  std::erase(written, ' ');
  const std::string_view given = trim(r.text(0));
  if (!number || !written.starts_with(given) ||
      given.size() < std::min(written.find('.'), written.size()))
    fail(kInvalidArgument, "{} is not a number of the format {}", excerpt(r.text(0)),
         excerpt(r.text(1)));
  return *number;
}

}  // namespace

Functions number_picture_functions() {
  return {
      {"to_char, to_varchar", "any, string", "",
       [](Call& c) {
         if (c.type(0).is_datetime()) return c.apply("date_format", c.arguments);
         if (!c.type(0).is_numeric() || c.type(0).is_floating())
           refuse("{} of a {}", c.name, c.type(0).to_sql());
         return c.kernel(kString, [](const Row& r) -> Value {
           return r.compiled<Picture>(1).format(r.decimal(0));
         });
       }},
      {"to_number", "string, string", "",
       [](Call& c) {
         const Value text = c.constant(1);
         return c.kernel(Picture(text.is_null() ? "9" : text.bytes()).type, read_number);
       }},
  };
}

}  // namespace nunatak::spark
