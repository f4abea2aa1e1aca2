#include "rows/load/columns.h"

#include "kernel/base/text.h"
#include "kernel/metadata/table_metadata.h"
#include "kernel/types/type_json.h"
#include "kernel/types/values.h"
#include "rows/load/text/text_chunks.h"

namespace nunatak {
namespace {

using enum TypeId;

constexpr int kDecimalDigits = 38;

Field* match_in(Fields& fields, const Field& wanted, bool by_position, size_t position) {
  if (by_position) return position < fields.size() ? &fields[position] : nullptr;
  const Field* found = match_column(fields, wanted.name);
  return found != nullptr ? &fields[found - fields.data()] : nullptr;
}

Type common_type(const Type& a, const Type& b) {
  if (can_promote(b, a, kNewestFormatVersion)) return a;
  if (can_promote(a, b, kNewestFormatVersion)) return b;
  if (is_number(a) && is_number(b)) {
    if (is_floating(a) || is_floating(b)) return kDouble;
    return Type::decimal(kDecimalDigits, std::max(a.scale, b.scale));
  }
  if (is_timestamp(a) && is_nanoseconds(b) && is_zoned(a) == is_zoned(b)) return b;
  return b.id == kString && is_stored_as_number(a) ? b : a;
}

// `join` is given each pair of fields that are not of one nested kind. Two columns of one file
// stay two, however alike their names.
template <typename Join>
void combine(Fields& own, const Fields& fields, bool by_position, const Join& join) {
  Fields added;
  for (const Field& field : fields) {
    Field* known = match_in(own, field, by_position, &field - fields.data());
    const bool is_taken = known != nullptr && !by_position && known->name != field.name &&
                          std::ranges::count(fields, known->name, &Field::name) > 0;
    if (known == nullptr || is_taken) {
      added.push_back({.name = field.name, .type = field.type});
    } else {
      join(*known, field);
    }
  }
  own.insert(own.end(), added.begin(), added.end());
}

void unite(Fields& united, const Fields& fields, bool by_position) {
  for (Field& field : united) field.required &= by_position || match_column(fields, field.name);
  combine(united, fields, by_position, [](Field& known, const Field& field) {
    known.required &= field.required;
    if (known.type.is_nested() && known.type.id == field.type.id) {
      unite(known.type.fields, field.type.fields, field.type.id != kStruct);
    } else {
      known.type = common_type(known.type, field.type);
    }
  });
}

void widen(Fields& table, const Fields& fields, bool by_position, int format_version) {
  combine(table, fields, by_position, [&](Field& known, const Field& field) {
    if (known.type.is_nested() && known.type.id == field.type.id) {
      widen(known.type.fields, field.type.fields, field.type.id != kStruct, format_version);
    } else if (can_promote(known.type, field.type, format_version)) {
      known.type = field.type;
    }
  });
}

// Such as "id long", "Started At,timestamp" or "price: decimal(9, 2) not null".
Field parse_schema_line(std::string_view line) {
  if (line.ends_with(',')) line.remove_suffix(1);
  const size_t mark = line.find_first_of(",;:\t");
  const bool is_marked = mark != line.npos && mark < line.find_first_of("(<");
  if (!is_marked) return Schema::parse(line).fields.at(0);
  const auto unquoted = [](std::string_view text) {
    text = trim(text);
    return text.size() > 1 && text[0] == '"' && text.back() == '"' ? text.substr(1, text.size() - 2)
                                                                   : text;
  };
  Field field = Schema::parse(str("c {}", unquoted(line.substr(mark + 1)))).fields.at(0);
  field.name = unquoted(line.substr(0, mark));
  return field;
}

}  // namespace

std::string loose_name(std::string_view name) {
  std::string loose = to_lower(name);
  for (size_t at = 0; (at = loose.find("\xC2\xA0")) != loose.npos;) loose.erase(at, 2);
  std::erase_if(loose, [](char c) { return c == '_' || c == '-' || (c >= 0 && c <= ' '); });
  return loose;
}

const Field* match_column(const Fields& fields, std::string_view name) {
  if (const Field* found = find_child(fields, name)) return found;
  const auto is_alike = [loose = loose_name(name)](const Field& field) {
    return !loose.empty() && loose_name(field.name) == loose;
  };
  return std::ranges::count_if(fields, is_alike) == 1 ? &*std::ranges::find_if(fields, is_alike)
                                                      : nullptr;
}

void make_names_distinct(std::vector<std::string>& names) {
  std::set<std::string> written;
  for (const std::string& name : names) written.insert(to_lower(name));
  std::set<std::string> taken;
  for (size_t i = 0; i < names.size(); ++i) {
    if (!names[i].empty() && taken.insert(to_lower(names[i])).second) continue;
    const std::string stem = names[i].empty() ? str("column{}", i + 1) : names[i];
    names[i] = stem;
    for (int number = 1;
         written.contains(to_lower(names[i])) || !taken.insert(to_lower(names[i])).second; ++number)
      names[i] = str("{}_{}", stem, number);
  }
}

void refuse_absent_column(const std::string& file, std::string_view column,
                          const LoadOptions& options) {
  fail(kInvalidArgument, "{} lacks the column {}, {}", file, excerpt(column),
       column.find('.') != column.npos ? "whose values an upsert would lose"
       : options.partial               ? "which other files of this upsert have; load them apart"
                                       : "whose values an upsert would lose; `partial` keeps them");
}

std::string no_such_column(const Fields& fields, std::string_view name) {
  const std::string nearest = suggestion(name, names_of(fields));
  return str("the table has no column {}{}", excerpt(name),
             nearest.empty() ? "; `evolve` adds it" : nearest + " If not, `evolve` adds it");
}

void unite_columns(Fields& united, const Fields& fields) {
  if (united.empty()) {
    united = fields;
  } else if (!fields.empty()) {
    unite(united, fields, false);
  }
}

void widen_columns(Fields& table, const Fields& fields, int format_version) {
  widen(table, fields, false, format_version);
}

void use_types_of_version(Fields& fields, int format_version) {
  if (format_version >= 3) return;
  for (Field& field : fields) {
    if (field.type.id == kUnknown) field.type = kString;
    if (is_nanoseconds(field.type)) field.type = is_zoned(field.type) ? kTimestampTz : kTimestamp;
    use_types_of_version(field.type.fields, format_version);
  }
}

Schema parse_schema_file(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (trim(text).starts_with('{')) return read_schema(Json::parse(text));
  try {
    return Schema::parse(text);
  } catch (const Error&) {
    if (count_line_ends(trim(text)) == 0) throw;
  }
  Schema schema;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = trim(take_line(text));
    const bool is_heading = number == 1 && to_lower(line).ends_with("type");
    if (line.empty() || line.starts_with('#') || is_heading) continue;
    schema.fields.push_back(
        at_place(str("line {}", number), [&] { return parse_schema_line(line); }));
  }
  return schema;
}

}  // namespace nunatak
