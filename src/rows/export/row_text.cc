#include "rows/export/row_text.h"

#include "kernel/base/text.h"
#include "kernel/types/number_text.h"
#include "kernel/types/value_text.h"
#include "rows/arrow/cells.h"
#include "rows/arrow/visit_column.h"

namespace nunatak {
namespace {

using enum TypeId;

// Unlike a string's, its free room can be written to directly.
class Text {
 public:
  explicit Text(int64_t expected_bytes) { grow(expected_bytes); }

  // `write` is given room for so many bytes, and returns the end of what it wrote.
  template <typename Write>
  void add(size_t max_bytes, Write write) {
    if (std::cmp_greater(max_bytes, end_ - at_)) [[unlikely]] {
      grow(static_cast<int64_t>(max_bytes));
    }
    at_ = write(at_);
  }
  void add(char c) {
    add(1, [c](char* out) { return *out = c, out + 1; });
  }
  void add(std::string_view text, bool has_slack = false) {
    add(text.size() + kCopySlack, [&](char* out) {
      copy_string(text, has_slack, out);
      return out + text.size();
    });
  }
  void replace_last(char c) { at_[-1] = c; }
  std::shared_ptr<arrow::Buffer> take() const { return arrow::SliceBuffer(buffer_, 0, size()); }

 private:
  int64_t size() const { return at_ - buffer_->data_as<char>(); }
  void grow(int64_t more) {
    const int64_t used = size();
    check(buffer_->Resize(used + std::max(more, used / 2)));
    at_ = buffer_->mutable_data_as<char>() + used;
    end_ = buffer_->mutable_data_as<char>() + buffer_->size();
  }

  std::shared_ptr<arrow::ResizableBuffer> buffer_ = unwrap(arrow::AllocateResizableBuffer(1));
  char* at_ = buffer_->mutable_data_as<char>();
  char* end_ = at_;
};

using CellWriter = std::function<void(Text& out, int64_t row)>;

template <typename IsSpecial>
bool has_any(std::string_view text, IsSpecial is_special) {
  uint8_t found = 0;
  for (const char c : text) found |= is_special(c);
  return found != 0;
}

std::string quoted_field(std::string_view text) {
  std::string out = "\"";
  for (size_t quote; (quote = text.find('"')) != text.npos; text.remove_prefix(quote + 1)) {
    out.append(text.substr(0, quote + 1)) += '"';
  }
  return out.append(text) += '"';
}

struct Csv {
  static constexpr std::string_view kQuote{};
  static constexpr std::string_view kNull{};
  static constexpr auto kIsSpecial = [](char c) {
    return (c == ',') | (c == '"') | (c == '\n') | (c == '\r');
  };

  // Unquoted, the empty string would be a null, and a row of spaces would be blank.
  static bool is_blank(std::string_view text) {
    return text.empty() || (text[0] <= ' ' && trim(text).empty());
  }
  static std::string escaped(std::string_view text) { return quoted_field(text); }
  static std::string field(std::string_view text) {
    return is_blank(text) || has_any(text, kIsSpecial) ? escaped(text) : std::string(text);
  }
  static std::string any(const Type& type, const Value& value) {
    return field(format_value(type, value));
  }
};

struct JsonLines {
  static constexpr std::string_view kQuote = "\"";
  static constexpr std::string_view kNull = "null";
  static constexpr auto kIsSpecial = [](char c) {
    return (static_cast<uint8_t>(c) < ' ') | (c == '"') | (c == '\\');
  };

  static bool is_blank(std::string_view) { return false; }
  static std::string escaped(std::string_view text) { return JsonWriter().value(text).take(); }
  static std::string any(const Type& type, const Value& value) {
    JsonWriter out;
    write_readable_json(out, type, value);
    return out.take();
  }
};

template <typename Style>
char* write_quote(char* out) {
  return std::ranges::copy(Style::kQuote, out).out;
}

// Most columns have nothing to escape, which one pass over all their bytes shows.
template <typename Style>
CellWriter string_writer(const arrow::StringArray& strings) {
  const std::string_view all(
      reinterpret_cast<const char*>(strings.raw_data()) + strings.value_offset(0),
      strings.total_values_length());
  return [&strings, all, may_be_special = has_any(all, Style::kIsSpecial)](Text& out, int64_t row) {
    const std::string_view text = strings.GetView(row);
    if (Style::is_blank(text) || (may_be_special && has_any(text, Style::kIsSpecial)))
      return out.add(Style::escaped(text));
    out.add(text.size() + kCopySlack + 2, [&](char* at) {
      at = write_quote<Style>(at);
      copy_string(text, all.end() - text.begin() >= kCopySlack, at);
      return write_quote<Style>(at + text.size());
    });
  };
}

template <typename Style, typename Number>
char* write_number(char* out, const Type& type, Number number) {
  if constexpr (std::is_same_v<Number, bool>) {
    std::memcpy(out, number ? "true" : "false", 5);
    return out + 5 - number;
  } else if constexpr (std::is_floating_point_v<Number>) {
    if (std::isfinite(number)) return write_real(out, number);
    return write_quote<Style>(write_real(write_quote<Style>(out), number));
  } else if constexpr (std::is_same_v<Number, Int128>) {
    return write_decimal(out, number, type.scale);
  } else {
    if (type.id == kInt || type.id == kLong) return write_integer(out, number);
    return write_quote<Style>(write_temporal(write_quote<Style>(out), type, number));
  }
}

template <typename Style>
CellWriter value_writer(const Type& type, const arrow::Array& array) {
  if (type.id == kString)
    return string_writer<Style>(static_cast<const arrow::StringArray&>(array));
  CellWriter slow = [&](Text& out, int64_t row) {
    out.add(Style::any(type, value_at(array, row)));
  };
  if (!is_scalar(type)) return slow;
  return visit_column(array, [&](auto get) -> CellWriter {
    if constexpr (std::is_same_v<decltype(get(0)), std::string_view>) {
      return slow;
    } else {
      return [&type, get](Text& out, int64_t row) {
        out.add(kMaxNumberText + 2,
                [&](char* at) { return write_number<Style>(at, type, get(row)); });
      };
    }
  });
}

template <typename Style>
CellWriter with_nulls(const arrow::Array& array, CellWriter write) {
  if (array.null_count() == 0) return write;
  return [&array, write = std::move(write)](Text& out, int64_t row) {
    array.IsNull(row) ? out.add(Style::kNull) : write(out, row);
  };
}

// As write_readable_json, without making a Value of each struct and list.
CellWriter json_writer(const Type& type, const arrow::Array& array);

CellWriter object_writer(const Fields& fields, const arrow::ArrayVector& columns) {
  if (fields.empty()) return [](Text& out, int64_t) { out.add("{}"); };
  std::vector<std::pair<std::string, CellWriter>> members;
  for (size_t i = 0; i < fields.size(); ++i) {
    const std::string key = (i == 0 ? "{" : ",") + JsonLines::escaped(fields[i].name) + ":";
    members.emplace_back(key + std::string(kCopySlack, ' '),
                         json_writer(fields[i].type, *columns[i]));
  }
  return [members = std::move(members)](Text& out, int64_t row) {
    for (const auto& [padded_key, write] : members) {
      out.add({padded_key.data(), padded_key.size() - kCopySlack}, /*has_slack=*/true);
      write(out, row);
    }
    out.add('}');
  };
}

CellWriter array_writer(const Type& element, const arrow::ListArray& list) {
  const int64_t first = list.value_offset(0);
  const ArrayPtr values = list.values()->Slice(first, list.value_offset(list.length()) - first);
  return [&list, first, values, write = json_writer(element, *values)](Text& out, int64_t row) {
    out.add('[');
    for (int64_t i = list.value_offset(row); i < list.value_offset(row + 1); ++i) {
      write(out, i - first);
      out.add(',');
    }
    list.value_length(row) > 0 ? out.replace_last(']') : out.add(']');
  };
}

CellWriter json_writer(const Type& type, const arrow::Array& array) {
  return with_nulls<JsonLines>(
      array,
      type.id == kStruct
          ? object_writer(type.fields, static_cast<const arrow::StructArray&>(array).fields())
      : type.id == kList
          ? array_writer(type.fields[0].type, static_cast<const arrow::ListArray&>(array))
          : value_writer<JsonLines>(type, array));
}

int64_t expected_bytes(const Batch& batch) { return 2 * static_cast<int64_t>(bytes_of(batch)); }

}  // namespace

std::string csv_header(const std::vector<std::string>& names) {
  std::vector<std::string> fields;
  for (const std::string& name : names) {
    // A reader trims bare names, and tells the delimiter from them.
    const bool misleads = trim(name) != name || name.find_first_of(";|\t") != name.npos;
    fields.push_back(misleads ? Csv::escaped(name) : Csv::field(name));
  }
  return join(fields, ",") + '\n';
}

std::shared_ptr<arrow::Buffer> csv_lines(const Fields& fields, const Batch& batch) {
  std::vector<CellWriter> writers;
  for (const ArrayPtr& column : batch->columns()) {
    writers.push_back(
        with_nulls<Csv>(*column, value_writer<Csv>(fields[writers.size()].type, *column)));
  }
  Text out(expected_bytes(batch));
  for (int64_t row = 0; row < batch->num_rows(); ++row) {
    for (const CellWriter& write : writers) {
      write(out, row);
      out.add(',');
    }
    writers.empty() ? out.add('\n') : out.replace_last('\n');
  }
  return out.take();
}

std::shared_ptr<arrow::Buffer> json_lines(const Fields& fields, const Batch& batch) {
  const CellWriter write = object_writer(fields, batch->columns());
  Text out(expected_bytes(batch));
  for (int64_t row = 0; row < batch->num_rows(); ++row) {
    write(out, row);
    out.add('\n');
  }
  return out.take();
}

}  // namespace nunatak
