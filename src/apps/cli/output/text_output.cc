// CSV and JSON Lines, formatted on all threads. `load` reads both back to the same values.
#include "apps/cli/output/output.h"
#include "apps/cli/terminal.h"
#include "kernel/base/parallel.h"
#include "kernel/base/text.h"
#include "kernel/types/value_text.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/arrow/visit_column.h"

namespace nunatak::cli {
namespace {

using enum TypeId;

// Writes one column's value in a row where it is not null.
template <typename Out>
using CellWriter = std::function<void(Out& out, int64_t row)>;

using Digits = std::array<char, 24>;

std::string_view integer_text(Digits& digits, int64_t value) {
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

void append_quoted(std::string& out, std::string_view text) {
  out += '"';
  for (size_t quote; (quote = text.find('"')) != text.npos; text.remove_prefix(quote + 1)) {
    out.append(text.substr(0, quote + 1)) += '"';
  }
  out.append(text) += '"';
}

// Unquoted, the empty string would be a null, and a row of spaces would be blank.
void append_field(std::string& out, std::string_view text) {
  bool plain = !text.empty() && (text[0] > ' ' || !trim(text).empty());
  for (const char c : text) plain &= c != ',' && c != '"' && c != '\n' && c != '\r';
  if (!plain) return append_quoted(out, text);
  out += text;
}

struct Csv {
  using Out = std::string;
  static void write_text(Out& out, std::string_view text) { append_field(out, text); }
  static void write_integer(Out& out, std::string_view digits) { out += digits; }
  static void write(Out& out, const Type& type, const Value& value) {
    const std::string text = format_value(type, value);
    is_boolean_or_number(type) || is_temporal(type) ? void(out += text) : append_field(out, text);
  }
};

struct JsonLines {
  using Out = JsonWriter;
  static void write_text(Out& out, std::string_view text) { out.value(text); }
  static void write_integer(Out& out, std::string_view digits) { out.raw(digits); }
  static void write(Out& out, const Type& type, const Value& value) {
    write_readable_json(out, type, value);
  }
};

template <typename Style, typename Out = Style::Out>
CellWriter<Out> cell_writer(const Type& type, const arrow::Array& array) {
  if (!is_scalar(type)) {
    return [&](Out& out, int64_t row) { Style::write(out, type, value_at(array, row)); };
  }
  return visit_column(array, [&](auto get) -> CellWriter<Out> {
    return [&type, get](Out& out, int64_t row) {
      const auto cell = get(row);
      if constexpr (std::is_same_v<decltype(cell), const std::string_view>) {
        if (type.id == kString) return Style::write_text(out, cell);
      } else if (Digits digits; type.id == kInt || type.id == kLong) {
        return Style::write_integer(out, integer_text(digits, static_cast<int64_t>(cell)));
      }
      Style::write(out, type, to_value(cell));
    };
  });
}

std::string csv_lines(const Fields& fields, const Batch& batch) {
  const arrow::ArrayVector& columns = batch->columns();
  std::vector<CellWriter<std::string>> writers;
  for (const ArrayPtr& column : columns)
    writers.push_back(cell_writer<Csv>(fields[writers.size()].type, *column));
  std::string out;
  for (int64_t row = 0; row < batch->num_rows(); ++row) {
    for (size_t i = 0; i < columns.size(); ++i) {
      if (i > 0) out += ',';
      if (columns[i]->IsValid(row)) writers[i](out, row);
    }
    out += '\n';
  }
  return out;
}

// As write_readable_json, without making a Value of each struct and list. It takes nulls too.
CellWriter<JsonWriter> json_writer(const Type& type, const ArrayPtr& array);

CellWriter<JsonWriter> object_writer(const Fields& fields, const arrow::ArrayVector& columns) {
  std::vector<std::pair<std::string, CellWriter<JsonWriter>>> members;
  for (size_t i = 0; i < fields.size(); ++i)
    members.emplace_back(JsonWriter().value(fields[i].name).take(),
                         json_writer(fields[i].type, columns[i]));
  return [members = std::move(members)](JsonWriter& out, int64_t row) {
    out.begin_object();
    for (const auto& [name, write] : members) write(out.raw_key(name), row);
    out.end_object();
  };
}

CellWriter<JsonWriter> array_writer(const Type& element, const arrow::ListArray& list) {
  return [&list, write = json_writer(element, list.values())](JsonWriter& out, int64_t row) {
    out.begin_array();
    for (int64_t i = list.value_offset(row); i < list.value_offset(row + 1); ++i) write(out, i);
    out.end_array();
  };
}

CellWriter<JsonWriter> json_writer(const Type& type, const ArrayPtr& array) {
  CellWriter<JsonWriter> write =
      type.id == kStruct
          ? object_writer(type.fields, static_cast<const arrow::StructArray&>(*array).fields())
      : type.id == kList
          ? array_writer(type.fields[0].type, static_cast<const arrow::ListArray&>(*array))
          : cell_writer<JsonLines>(type, *array);
  if (array->null_count() == 0) return write;
  return [&cells = *array, write = std::move(write)](JsonWriter& out, int64_t row) {
    cells.IsNull(row) ? void(out.raw("null")) : write(out, row);
  };
}

std::string json_lines(const Fields& fields, const Batch& batch) {
  const auto write = object_writer(fields, batch->columns());
  JsonWriter out;
  for (int64_t row = 0; row < batch->num_rows(); ++row) {
    write(out, row);
    out.end_line();
  }
  return out.take();
}

void write_lines(std::string_view lines) {
  if (!output_is_terminal()) return write_output(lines);
  std::vector<std::string> safe = split(lines, '\n');
  for (std::string& line : safe) line = printable(line);
  write_output(join(safe, "\n"));
}

void print_lines(const Rows& rows, const Runtime& runtime,
                 std::string (*format)(const Fields&, const Batch&)) {
  static constexpr int64_t kRowsAtOnce = 4096;
  using Stream = OrderedStream<std::string>;
  const Fields fields = from_arrow(*rows.schema);
  const auto next_job = [&]() -> Stream::Job {
    const Batch batch = rows.next();
    if (!batch) return {};
    return [&fields, format, batch](const Stream::Emit& emit) {
      const int64_t step = std::min(kRowsAtOnce, rows_within(batch, kBatchBytes / 8));
      for (int64_t row = 0; row < batch->num_rows(); row += step) {
        const auto text = std::make_shared<std::string>(format(fields, batch->Slice(row, step)));
        emit(text, text->capacity());
      }
    };
  };
  Stream stream(next_job, runtime);
  while (const auto text = stream.next()) write_lines(*text);
}

}  // namespace

void print_csv(const Rows& rows, const Runtime& runtime) {
  std::string header;
  for (const std::string& name : rows.schema->field_names()) {
    if (!header.empty()) header += ',';
    // A reader trims bare names, and tells the delimiter from them.
    const bool misleads = trim(name) != name || name.find_first_of(";|\t") != name.npos;
    (misleads ? append_quoted : append_field)(header, name);
  }
  write_lines(header + '\n');
  print_lines(rows, runtime, csv_lines);
}

void print_json(const Rows& rows, const Runtime& runtime) {
  print_lines(rows, runtime, json_lines);
}

}  // namespace nunatak::cli
