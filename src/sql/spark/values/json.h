// JSON as Spark reads and writes it. Its reader takes single quotes, and ignores what
// follows the first value.
#pragma once

#include "sql/spark/values/casts.h"

namespace nunatak::spark {

struct JsonValue {
  enum class Form { kNull, kBoolean, kInteger, kFraction, kText, kArray, kObject };

  static std::optional<JsonValue> parse(std::string_view text, bool takes_nan = false);
  std::string dump() const;
  // Text is given without its quotes.
  std::string content() const { return form == Form::kText ? text : dump(); }
  const JsonValue* find(std::string_view key) const;  // The last member of that name.

  Form form = Form::kNull;
  std::string text;
  std::vector<std::string> keys;
  std::vector<JsonValue> items;
};

// Null where nothing is found, or the path is invalid.
Value extract_json(const JsonValue& json, std::string_view path);

struct JsonOptions {
  const Zone& zone;
  std::string date_format;
  std::string timestamp_format;
  bool keeps_nulls = false;
};

// A field that does not fit its type is null, and sets `is_damaged`.
Value from_json(const JsonValue& json, const DataType& type, const JsonOptions& options,
                bool& is_damaged);
std::string to_json(const Value& value, const DataType& type, const JsonOptions& options);

// As Spark infers it. Nulls and empty arrays have no type until the last step.
DataType infer_type(const JsonValue& json);
DataType merge_inferred(const DataType& a, const DataType& b);
DataType finish_inferred(const DataType& type);

}  // namespace nunatak::spark
