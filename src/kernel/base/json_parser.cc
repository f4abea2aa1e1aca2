// Apart from json.cc, since the header of simdjson is slow to compile.
#include <simdjson.h>

#include "kernel/base/error.h"
#include "kernel/base/json.h"
#include "kernel/base/limits.h"
#include "kernel/base/text.h"

namespace nunatak {
namespace {

// simdjson checks a number only when it converts it, and we keep the text.
bool is_json_number(std::string_view text) {
  const auto take = [&](std::string_view any_of) {
    const bool found = !text.empty() && any_of.find(text[0]) != any_of.npos;
    if (found) text.remove_prefix(1);
    return found;
  };
  const auto take_digits = [&] {
    const size_t before = text.size();
    while (!text.empty() && is_digit(text[0])) text.remove_prefix(1);
    return text.size() < before;
  };
  take("-");
  if (!take("0") && !take_digits()) return false;
  if (take(".") && !take_digits()) return false;
  if (take("eE")) {
    take("+-");
    if (!take_digits()) return false;
  }
  return text.empty();
}

void check_value_count(std::string_view text) {
  if (text.size() <= kMaxJsonValues) return;
  size_t values = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\') ++i;
    if (c == '"') in_string = !in_string;
    if (!in_string && (c == ',' || c == '[' || c == '{') && ++values > kMaxJsonValues) {
      fail(kCorrupt, "JSON is past the limit of {} values", kMaxJsonValues);
    }
  }
}

}  // namespace

class JsonParser {
 public:
  template <typename Source>
  static void read(Source& source, Json& out, int depth,
                   std::initializer_list<std::string_view> deferred = {}) {
    using simdjson::ondemand::json_type;
    if (depth > kMaxDocumentNesting) {
      fail(kCorrupt, "JSON nests past the limit of {} levels", kMaxDocumentNesting);
    }
    switch (source.type().value()) {
      case json_type::object:
        out.kind_ = Json::Kind::kObject;
        for (auto member : source.get_object()) {
          Json& child = out.children_.emplace_back();
          child.key_ = member.unescaped_key().value();
          simdjson::ondemand::value value = member.value();
          child.has_deferred_items_ = std::ranges::count(deferred, child.key_) > 0;
          read(value, child, depth + 1);
        }
        return;
      case json_type::array:
        out.kind_ = Json::Kind::kArray;
        for (simdjson::ondemand::value item : source.get_array()) {
          Json& child = out.children_.emplace_back();
          if (out.has_deferred_items_) {
            child.text_ = item.raw_json().value();
          } else {
            read(item, child, depth + 1);
          }
        }
        return;
      case json_type::string:
        out.kind_ = Json::Kind::kString;
        out.text_ = source.get_string().value();
        return;
      default: read_token(trim(std::string_view(source.raw_json_token())), out);
    }
  }

 private:
  static void read_token(std::string_view token, Json& out) {
    out.text_ = token;
    if (token == "true" || token == "false") {
      out.kind_ = Json::Kind::kBoolean;
    } else if (is_json_number(token)) {
      out.kind_ = Json::Kind::kNumber;
    } else if (token != "null") {
      fail(kCorrupt, "invalid JSON at {}", excerpt(token));
    }
  }
};

void Json::each_item(const std::function<void(const Json&)>& visit) const {
  for (const Json& item : items()) has_deferred_items_ ? visit(parse(item.text_)) : visit(item);
}

Json Json::parse(std::string_view text, std::initializer_list<std::string_view> deferred) {
  check_value_count(text);
  // Lines of a large input reuse one parser; a large document's buffers are not kept.
  thread_local simdjson::ondemand::parser reused;
  simdjson::ondemand::parser fresh;
  auto& parser = text.size() < (1 << 20) ? reused : fresh;
  const simdjson::padded_string padded(text);
  Json json;
  try {
    simdjson::ondemand::document document = parser.iterate(padded);
    JsonParser::read(document, json, 0, deferred);
    const bool is_token = json.kind_ < Kind::kString;
    if (is_token ? trim(text) != json.text_ : !document.at_end()) {
      fail(kCorrupt, "invalid JSON: text follows the end of the value");
    }
  } catch (const simdjson::simdjson_error& error) {
    const std::string_view cause = error.what();
    fail(kCorrupt, "invalid JSON: {}", trim(cause.substr(cause.find(':') + 1)));
  }
  return json;
}

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text); }

}  // namespace nunatak
