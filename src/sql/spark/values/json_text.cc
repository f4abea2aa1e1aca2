// Reading and writing the text, and following paths in it.

#include "kernel/base/limits.h"
#include "kernel/base/text.h"
#include "sql/spark/values/json.h"

namespace nunatak::spark {
namespace {

using Form = JsonValue::Form;

constexpr std::string_view kEscaped = "\b\f\n\r\t\"\\/'";
constexpr std::string_view kEscapes = "bfnrt\"\\/'";

class Reader {
 public:
  Reader(std::string_view text, bool takes_nan) : text_(text), takes_nan_(takes_nan) {}

  bool take(JsonValue& value, int depth) {
    if (depth > kMaxDocumentNesting)
      fail(kInvalidArgument, "JSON nests past the limit of {} levels", kMaxDocumentNesting);
    const bool is_object = accept("{");
    if (!is_object && !accept("[")) return take_scalar(value);
    value.form = is_object ? Form::kObject : Form::kArray;
    const char* end = is_object ? "}" : "]";
    if (accept(end)) return true;
    do {
      if (is_object && !(take_text(value.keys.emplace_back()) && accept(":"))) return false;
      if (!take(value.items.emplace_back(), depth + 1)) return false;
    } while (accept(","));
    return accept(end);
  }

 private:
  bool accept(std::string_view word) {
    text_.remove_prefix(std::min(text_.find_first_not_of(" \t\n\r"), text_.size()));
    return text_.starts_with(word) && (text_.remove_prefix(word.size()), true);
  }

  std::optional<char32_t> take_code_unit() {
    const auto bytes = text_.size() >= 4 ? from_hex(text_.substr(0, 4)) : std::nullopt;
    if (!bytes) return std::nullopt;
    text_.remove_prefix(4);
    return static_cast<uint8_t>((*bytes)[0]) << 8 | static_cast<uint8_t>((*bytes)[1]);
  }

  bool take_text(std::string& out) {
    const char quote = accept("\"") ? '"' : accept("'") ? '\'' : '\0';
    while (quote != '\0' && !text_.empty()) {
      const char c = std::exchange(text_, text_.substr(1))[0];
      if (c == quote) return true;
      if (c != '\\' || text_.empty()) {
        out += c;
        continue;
      }
      const char letter = std::exchange(text_, text_.substr(1))[0];
      if (const size_t known = kEscapes.find(letter); known != kEscapes.npos) {
        out += kEscaped[known];
        continue;
      }
      auto code = letter == 'u' ? take_code_unit() : std::nullopt;
      if (!code) return false;
      if (*code >> 10 == 0x36 && text_.starts_with("\\u")) {
        text_.remove_prefix(2);
        code = 0x10000 + ((*code & 0x3FF) << 10) + (take_code_unit().value_or(0) & 0x3FF);
      }
      append_code_point(out, *code >> 11 == 0x1B ? U'?' : *code);
    }
    return false;
  }

  bool take_scalar(JsonValue& value) {
    if (text_.starts_with('"') || text_.starts_with('\''))
      return value.form = Form::kText, take_text(value.text);
    const size_t end = std::min(text_.find_first_of(",]} \t\n\r"), text_.size());
    const std::string_view word = std::exchange(text_, text_.substr(end)).substr(0, end);
    value.text = word;
    if (word == "null") return true;
    if (word == "true" || word == "false") return value.form = Form::kBoolean, true;
    const std::string_view size = word.substr(word.starts_with('-') ? 1 : 0);
    value.form = std::ranges::all_of(size, is_digit) ? Form::kInteger : Form::kFraction;
    if (word == "NaN" || size == "Infinity") return takes_nan_;
    return !size.empty() && is_digit(size[0]) && is_digit(size.back()) &&
           size.find_first_not_of("0123456789.eE+-") == size.npos &&
           !(size[0] == '0' && size.size() > 1 && is_digit(size[1])) &&
           (value.form == Form::kInteger || parse_floating(word));
  }

  std::string_view text_;
  bool takes_nan_;
};

std::string in_json_quotes(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    const size_t known = kEscaped.substr(0, 7).find(c);
    if (known != kEscaped.npos) {
      out += {'\\', kEscapes[known]};
    } else {
      static_cast<uint8_t>(c) < ' ' ? out += str("\\u{:04X}", static_cast<int>(c)) : out += c;
    }
  }
  return out += '"';
}

struct Step {
  enum class Kind { kKey, kIndex, kEveryItem } kind;
  std::string key;
  size_t index = 0;
};

std::optional<std::vector<Step>> steps_of(std::string_view path) {
  if (!path.starts_with('$')) return std::nullopt;
  std::vector<Step> steps;
  for (path.remove_prefix(1); !path.empty();) {
    const bool is_quoted = path.starts_with("['");
    const size_t end = is_quoted        ? path.find("']")
                       : path[0] == '[' ? path.find(']')
                                        : path.find_first_of(".[", 1);
    if (path[0] != '.' && (path[0] != '[' || end == path.npos)) return std::nullopt;
    const std::string_view inner =
        path.substr(0, end).substr(is_quoted ? std::min<size_t>(2, end) : 1);
    const auto index = parse_number<size_t>(inner);
    if (inner.empty() || (path[0] == '[' && !is_quoted && inner != "*" && !index))
      return std::nullopt;
    if (path[0] == '.' && inner == "*") return std::nullopt;
    steps.push_back(path[0] == '.' || is_quoted ? Step{Step::Kind::kKey, std::string(inner)}
                    : index                     ? Step{Step::Kind::kIndex, "", *index}
                                                : Step{Step::Kind::kEveryItem});
    path = end == path.npos ? "" : path.substr(end + (is_quoted ? 2 : path[0] == '[' ? 1 : 0));
  }
  return steps;
}

// How a match is written depends on the wildcards above it.
enum class Style { kRaw, kQuoted, kFlattened };

void follow(const JsonValue& json, std::span<const Step> steps, Style style,
            std::vector<std::string>& out) {
  const auto over_items = [&](size_t skipped, Style inner) {
    std::vector<std::string> found;
    for (const JsonValue& item : json.items) follow(item, steps.subspan(skipped), inner, found);
    return found;
  };
  const auto add_array = [&](const std::vector<std::string>& items) {
    if (!items.empty()) out.push_back("[" + join(items, ",") + "]");
  };
  if (steps.empty()) {
    if (json.form == Form::kArray && style == Style::kFlattened)
      return void(std::ranges::copy(over_items(0, style), std::back_inserter(out)));
    return out.push_back(style == Style::kRaw ? json.content() : json.dump());
  }
  const bool precedes_wildcard = steps.size() > 1 && steps[1].kind == Step::Kind::kEveryItem;
  if (steps[0].kind == Step::Kind::kKey) {
    const size_t before = out.size();
    for (size_t i = 0; i < json.keys.size() && out.size() == before; ++i) {
      if (json.keys[i] == steps[0].key && json.items[i].form != Form::kNull)
        follow(json.items[i], steps.subspan(1), style, out);
    }
  } else if (json.form != Form::kArray) {
    return;
  } else if (steps[0].kind == Step::Kind::kIndex) {
    if (steps[0].index < json.items.size())
      follow(json.items[steps[0].index], steps.subspan(1),
             precedes_wildcard ? Style::kQuoted : style, out);
  } else if (precedes_wildcard || style == Style::kQuoted) {
    add_array(precedes_wildcard ? over_items(2, Style::kFlattened) : over_items(1, style));
  } else {
    const std::vector<std::string> found =
        over_items(1, style == Style::kRaw ? Style::kQuoted : style);
    found.size() == 1 ? out.push_back(found[0]) : add_array(found);
  }
}

}  // namespace

std::optional<JsonValue> JsonValue::parse(std::string_view text, bool takes_nan) {
  JsonValue value;
  return Reader(text, takes_nan).take(value, 0) ? std::optional(std::move(value)) : std::nullopt;
}

std::string JsonValue::dump() const {
  if (form == Form::kText) return in_json_quotes(text);
  if (form == Form::kFraction) return floating_text(parse_floating(text).value());
  if (form < Form::kArray) return form == Form::kNull ? "null" : text;
  std::string out = form == Form::kArray ? "[" : "{";
  for (size_t i = 0; i < items.size(); ++i)
    out += str("{}{}{}", i > 0 ? "," : "",
               form == Form::kObject ? in_json_quotes(keys[i]) + ":" : "", items[i].dump());
  return out + (form == Form::kArray ? "]" : "}");
}

const JsonValue* JsonValue::find(std::string_view key) const {
  const auto found = std::find(keys.rbegin(), keys.rend(), key);
  return found == keys.rend() ? nullptr : &items[keys.rend() - found - 1];
}

Value extract_json(const JsonValue& json, std::string_view path) {
  std::vector<std::string> found;
  if (const auto steps = steps_of(path)) follow(json, *steps, Style::kRaw, found);
  return found.empty() ? Value() : found[0];
}

}  // namespace nunatak::spark
