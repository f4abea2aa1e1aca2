#include "kernel/base/json.h"

#include "kernel/base/error.h"
#include "kernel/base/text.h"

namespace nunatak {

void Json::expect(Kind kind, std::string_view description) const {
  if (kind_ == kind) return;
  fail(kCorrupt, "{} must be {}, not {}", key_.empty() ? "a JSON value" : excerpt(key_),
       description, excerpt(dump()));
}

bool Json::boolean() const {
  expect(Kind::kBoolean, "true or false");
  return text_ == "true";
}

int Json::int32() const {
  const int64_t value = int64();
  if (value != static_cast<int>(value)) fail(kCorrupt, "{} is too large: {}", excerpt(key_), value);
  return static_cast<int>(value);
}

int64_t Json::int64() const {
  expect(Kind::kNumber, "a number");
  if (const auto value = parse_number<int64_t>(text_)) return *value;
  fail(kCorrupt, "{} must be a 64-bit integer, not {}", excerpt(key_), excerpt(text_));
}

const std::string& Json::string() const {
  expect(Kind::kString, "a string");
  return text_;
}

const std::vector<Json>& Json::items() const {
  expect(Kind::kArray, "an array");
  return children_;
}

const std::vector<Json>& Json::members() const {
  expect(Kind::kObject, "an object");
  return children_;
}

Properties Json::properties() const {
  Properties result;
  for (const Json& member : members()) {
    if (member.is_null()) continue;
    // Some writers leave numbers and booleans unquoted.
    result[member.key_] = member.kind_ < Kind::kString ? member.text_ : member.string();
  }
  return result;
}

const Json* Json::find(std::string_view key) const {
  for (const Json& member : members()) {
    if (member.key_ == key) return member.is_null() ? nullptr : &member;
  }
  return nullptr;
}

const Json& Json::operator[](std::string_view key) const {
  if (const Json* member = find(key)) return *member;
  fail(kCorrupt, "the key '{}' is missing", key);
}

std::optional<int> Json::optional_int32(std::string_view key) const {
  const Json* member = find(key);
  return member != nullptr ? std::optional(member->int32()) : std::nullopt;
}

std::optional<int64_t> Json::optional_int64(std::string_view key) const {
  const Json* member = find(key);
  return member != nullptr ? std::optional(member->int64()) : std::nullopt;
}

std::optional<std::string> Json::optional_string(std::string_view key) const {
  const Json* member = find(key);
  return member != nullptr ? std::optional(member->string()) : std::nullopt;
}

const std::vector<Json>& Json::optional_items(std::string_view key) const {
  static const std::vector<Json> kNone;
  const Json* member = find(key);
  return member != nullptr ? member->items() : kNone;
}

std::string Json::dump() const { return JsonWriter().value(*this).take(); }

JsonWriter& JsonWriter::open(char bracket) {
  raw({&bracket, 1});
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::close(char bracket) {
  out_ += bracket;
  needs_comma_ = true;
  return *this;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  out_ += ':';
  needs_comma_ = false;
  return *this;
}

void JsonWriter::end_line() {
  out_ += '\n';
  needs_comma_ = false;
}

JsonWriter& JsonWriter::raw(std::string_view json) {
  if (needs_comma_) out_ += ',';
  out_ += json;
  needs_comma_ = true;
  return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
  raw("\"");
  size_t copied = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto c = static_cast<uint8_t>(text[i]);
    if (c >= 0x20 && c != '"' && c != '\\') continue;
    out_ += text.substr(copied, i - copied);
    out_ += '\\';
    out_ += c >= 0x20   ? std::string(1, text[i])
            : c == '\n' ? "n"
            : c == '\t' ? "t"
                        : "u00" + to_hex(text.substr(i, 1));
    copied = i + 1;
  }
  out_ += text.substr(copied);
  out_ += '"';
  return *this;
}

JsonWriter& JsonWriter::value(int64_t number) { return raw(std::to_string(number)); }

JsonWriter& JsonWriter::value(const Properties& properties) {
  begin_object();
  for (const auto& [name, content] : properties) member(name, content);
  return end_object();
}

JsonWriter& JsonWriter::value(const Json& json) {
  switch (json.kind()) {
    case Json::Kind::kNull: return raw("null");
    case Json::Kind::kString: return value(json.text());
    case Json::Kind::kArray: return value(json.items());
    case Json::Kind::kObject:
      begin_object();
      for (const Json& child : json.members()) member(child.key(), child);
      return end_object();
    default: return raw(json.text());
  }
}

}  // namespace nunatak
