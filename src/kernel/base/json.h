#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "nunatak/value.h"

namespace nunatak {

// A parsed document. Numbers keep their text, so no digit is lost. Accessors throw kCorrupt,
// naming the key, when a value is missing or of another kind.
class Json {
 public:
  enum class Kind { kNull, kBoolean, kNumber, kString, kArray, kObject };

  // The items of the top-level arrays that `deferred` names stay text, for each_item() alone to
  // read. A parsed value takes ten times the memory of its text.
  static Json parse(std::string_view text, std::initializer_list<std::string_view> deferred = {});

  Kind kind() const { return kind_; }
  bool is_null() const { return kind_ == Kind::kNull; }
  const std::string& key() const { return key_; }    // In the enclosing object.
  const std::string& text() const { return text_; }  // Of any scalar.

  bool boolean() const;
  int int32() const;
  int64_t int64() const;
  const std::string& string() const;
  const std::vector<Json>& items() const;
  const std::vector<Json>& members() const;
  void each_item(const std::function<void(const Json&)>& visit) const;
  Properties properties() const;

  const Json* find(std::string_view key) const;  // Null for an absent key or a JSON null.
  const Json& operator[](std::string_view key) const;
  std::optional<int> optional_int32(std::string_view key) const;
  std::optional<int64_t> optional_int64(std::string_view key) const;
  std::optional<std::string> optional_string(std::string_view key) const;
  const std::vector<Json>& optional_items(std::string_view key) const;

  std::string dump() const;

 private:
  friend class JsonParser;
  void expect(Kind kind, std::string_view description) const;

  Kind kind_ = Kind::kNull;
  bool has_deferred_items_ = false;
  std::string key_;
  std::string text_;
  std::vector<Json> children_;
};

// Appends JSON to a string, placing the commas.
class JsonWriter {
 public:
  JsonWriter& begin_object() { return open('{'); }
  JsonWriter& end_object() { return close('}'); }
  JsonWriter& begin_array() { return open('['); }
  JsonWriter& end_array() { return close(']'); }
  JsonWriter& key(std::string_view name);
  void end_line();  // Another document may follow.

  JsonWriter& raw(std::string_view json);
  JsonWriter& value(std::string_view text);
  JsonWriter& value(const char* text) { return value(std::string_view(text)); }
  JsonWriter& value(bool flag) { return raw(flag ? "true" : "false"); }
  JsonWriter& value(int number) { return value(int64_t{number}); }
  JsonWriter& value(int64_t number);
  JsonWriter& value(const Properties& properties);
  JsonWriter& value(const Json& json);
  template <typename T>
  JsonWriter& value(const std::vector<T>& values) {
    begin_array();
    for (const T& item : values) value(item);
    return end_array();
  }

  template <typename T>
  JsonWriter& member(std::string_view name, const T& content) {
    return key(name).value(content);
  }
  template <typename T>
  JsonWriter& member(std::string_view name, const std::optional<T>& content) {
    return content ? member(name, *content) : *this;
  }

  std::string take() { return std::move(out_); }

 private:
  JsonWriter& open(char bracket);
  JsonWriter& close(char bracket);

  std::string out_;
  bool needs_comma_ = false;
};

}  // namespace nunatak
