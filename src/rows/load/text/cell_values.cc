#include "rows/load/text/cell_values.h"

#include <algorithm>
#include <set>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/types/fit.h"
#include "kernel/types/value_text.h"
#include "kernel/types/values.h"
#include "rows/load/columns.h"

namespace nunatak {
namespace {

using enum TypeId;

// For text that the type refuses.
std::string_view advice_for(const Type& type, std::string_view text) {
  const Loss loss = loss_in(text, type);
  if (loss == Loss::kLeadingZero) return "if that is only padding, give `padded_numbers`";
  if (loss != Loss::kNone) return "";
  if ((is_number(type) || is_temporal(type)) && !spelling_advice(text).empty())
    return spelling_advice(text);
  if (type.id == kDate || is_timestamp(type)) {
    return parse_number<double>(text)
               ? "if it counts days or seconds, give `date_format=excel`, epoch-s or epoch-ms"
               : "write it as 2024-03-31 or 2024-03-31 14:30:00, or give `date_format`";
  }
  return type.id == kBinary || type.id == kFixed ? "write bytes in hexadecimal" : "";
}

[[noreturn]] void refuse(const Type& type, std::string_view text) {
  fail(kInvalidArgument, "{}", describe_misfit(text, type, Loss::kNone));
}

Value missing(const Field& field) {
  if (field.required) fail_as_missing();
  return {};
}

bool stands_for_null(const Type& type, std::string_view text) {
  return type.id != kString && type.id != kBinary &&
         (type.id == kVariant ? trim(text).empty() : is_null_word(trim(text)));
}

Value primitive_from(const Type& type, std::string_view given, Written written, bool is_guess,
                     ColumnSpelling& spelling) {
  if (type.id == kString) return std::string(given);
  given = trim(given);
  const auto standard = spelling.standardize(given, written, &type);
  if (standard && !standard->doubt.empty()) fail(kInvalidArgument, "{}", standard->doubt);
  const std::string_view text = standard ? standard->text : given;
  if (is_guess && !supports_guess(type, text, written)) refuse(type, given);
  try {
    return fit_text(text, type);
  } catch (const Error&) {
    const std::string_view advice = advice_for(type, text);
    fail(kInvalidArgument, "{}{}{}", describe_misfit(given, type, loss_in(text, type)),
         advice.empty() ? "" : "; ", advice);
  }
}

Value::List entries_from(const Type& map, const Json& object, FileSpelling& spelling) {
  ColumnSpelling key_spelling(spelling, "");
  Value::List items;
  std::set<std::string> keys;
  for (const Json& member : object.members()) {
    items.push_back(value_from_text(map.fields[0], member.key(), false, key_spelling));
    std::string identity;
    append_identity(identity, items.back());
    if (!keys.insert(std::move(identity)).second) {
      fail(kInvalidArgument, "the key {} is given twice", excerpt(member.key()));
    }
    items.push_back(value_from_json(map.fields[1], member, false, spelling));
  }
  return items;
}

}  // namespace

Value value_from_scalar(const Field& field, std::string_view text, Written written, bool is_guess,
                        ColumnSpelling& spelling) {
  if (written == Written::kAsJsonString && stands_for_null(field.type, text)) return missing(field);
  return primitive_from(field.type, text, written, is_guess, spelling);
}

Value value_from_json(const Field& field, const Json& json, bool is_guess, FileSpelling& spelling) {
  using Kind = Json::Kind;
  const Type& type = field.type;
  if (type.id == kVariant && !json.is_null()) {
    if (auto value = parse_value(type, json.dump())) return std::move(*value);
    refuse(type, json.dump());
  }
  const bool is_string = json.kind() == Kind::kString;
  if (json.is_null() || (is_string && stands_for_null(type, json.text()))) return missing(field);
  if (json.kind() == Kind::kObject && type.id == kStruct) {
    return Value(values_from_object(type.fields, json, is_guess, spelling));
  }
  if (json.kind() == Kind::kObject && type.id == kMap)
    return Value(entries_from(type, json, spelling));
  if (json.kind() == Kind::kArray && type.id == kList) {
    Value::List items;
    for (const Json& item : json.items()) {
      items.push_back(value_from_json(type.fields[0], item, is_guess, spelling));
    }
    return Value(std::move(items));
  }
  const bool is_scalar = json.kind() <= Kind::kString;
  if (!is_scalar && type.id == kString) return json.dump();
  if (!is_scalar || type.is_nested()) refuse(type, json.dump());
  ColumnSpelling column(spelling, json.key());
  return primitive_from(type, json.text(),
                        is_string ? Written::kAsJsonString : Written::kAsJsonToken, is_guess,
                        column);
}

void fail_as_missing() { fail(kInvalidArgument, "it is required, but has no value"); }

Value value_from_text(const Field& field, std::string_view text, bool is_guess,
                      ColumnSpelling& spelling) {
  if (stands_for_null(field.type, text)) return missing(field);
  if (field.type.is_nested()) {
    return value_from_json(field, Json::parse(text), is_guess, spelling.file());
  }
  return primitive_from(field.type, text, Written::kBare, is_guess, spelling);
}

bool fits_as_written(const Type& type, std::string_view text, Written written,
                     ColumnSpelling& spelling) {
  const auto standard = spelling.standardize(text, written, &type);
  if (standard && !standard->doubt.empty()) return true;
  return tolerating({kInvalidArgument}, [&] { fit_text(standard ? standard->text : text, type); });
}

Value::List values_from_object(const Fields& fields, const Json& object, bool is_guess,
                               FileSpelling& spelling) {
  Value::List values(fields.size());
  std::vector<bool> given(fields.size());
  const auto set = [&](size_t index, const auto& make_value) {
    try {
      values[index] = make_value(fields[index]);
    } catch (const Error& error) {
      if (!is_about_the_row(error)) throw;
      fail(kInvalidArgument, "column {}: {}", excerpt(fields[index].name), error.what());
    }
  };
  size_t next = 0;  // Keys mostly come in the schema's order.
  for (const Json& member : object.members()) {
    const std::string& key = member.key();
    const Field* field = next < fields.size() && fields[next].name == key
                             ? &fields[next]
                             : match_column(fields, key);
    if (field == nullptr) fail(kInvalidArgument, "{}", no_such_column(fields, key));
    const size_t index = field - fields.data();
    if (given[index]) fail(kInvalidArgument, "column {}: it is given twice", excerpt(key));
    given[index] = true;
    set(index, [&](const Field& own) { return value_from_json(own, member, is_guess, spelling); });
    next = index + 1;
  }
  for (size_t index = 0; index < fields.size(); ++index) {
    if (given[index]) continue;
    set(index, [](const Field& own) {
      Value value = write_default_of(own);
      if (own.required && value.is_null()) fail_as_missing();
      return value;
    });
  }
  return values;
}

}  // namespace nunatak
