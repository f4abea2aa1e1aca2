// JSON objects, in an array or one after another, whatever their line breaks.

#include "kernel/base/text.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/load/text/cell_values.h"
#include "rows/load/text/json_columns.h"
#include "rows/load/text/text_format.h"

namespace nunatak {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";

// Whether the brace at `at` begins a line where no value inside another could. So a row begins
// there, even if the one before is broken.
bool begins_row(std::string_view text, size_t at) {
  if (text[at] != '{' || at == 0 || (text[at - 1] != '\n' && text[at - 1] != '\r')) return false;
  const size_t before = text.find_last_not_of(kSpaces, at - 1);
  return before != text.npos && std::string_view(",:[").find(text[before]) == text.npos;
}

// Where the value that begins the text ends; npos if the text ends first. A broken one ends where
// the next row surely begins.
size_t end_of_value(std::string_view text) {
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      for (++at; at < text.size() && text[at] != '"' && text[at] != '\n';)
        at += text[at] == '\\' ? 2 : 1;
    } else if (c == '{' || c == '[') {
      if (begins_row(text, at)) return at;
      ++depth;
    } else if (depth > 0 && (c == '}' || c == ']')) {
      if (--depth == 0) return at + 1;
    } else if (depth == 0 && at > 0 && (c == ',' || c == ']' || c == '\n')) {
      return at;
    }
  }
  return text.npos;
}

// Python writes NaN and Infinity bare. JSON has them only as strings.
Json parse_row(std::string_view text) {
  if (text.find("NaN") == text.npos && text.find("Infinity") == text.npos) return Json::parse(text);
  std::string quoted;
  for (bool in_string = false; !text.empty();) {
    size_t length = in_string && text[0] == '\\' ? std::min<size_t>(2, text.size()) : 1;
    in_string ^= text[0] == '"';
    const char* quote = "";
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (in_string || !text.starts_with(word)) continue;
      length = word.size();
      quote = "\"";
    }
    quoted.append(quote).append(text.substr(0, length)).append(quote);
    text.remove_prefix(length);
  }
  return Json::parse(quoted);
}

void visit_strings(const Json& json, const VisitText& visit) {
  if (json.kind() == Json::Kind::kString) return visit(json.key(), json.text());
  if (json.kind() < Json::Kind::kString) return;
  const bool is_array = json.kind() == Json::Kind::kArray;
  for (const Json& child : is_array ? json.items() : json.members()) visit_strings(child, visit);
}

int64_t bytes_of_nulls(const Fields& fields) {
  int64_t bytes = 1;
  for (const Field& field : fields)
    bytes += field.type.id == TypeId::kStruct ? bytes_of_nulls(field.type.fields) : 8;
  return bytes;
}

class JsonRows : public TextFormat {
 public:
  JsonRows(const Reading& reading, bool is_array) : reading_(reading), is_array_(is_array) {}

  void bind(const Fields& fields, const std::set<std::string>& filled) override {
    fields_ = &fields;
    if (reading_.options.partial) keys_wanted_ = fields.size() - filled.size();
  }

  void describe(Dialect& dialect) const override {
    dialect.emplace_back("rows", is_array_ ? "an array of objects" : "one object after another");
  }

  size_t whole_rows(std::string_view text) const override {
    for (size_t at = text.size();
         !is_array_ && at > 0 && (at = text.rfind('{', at - 1)) != text.npos;) {
      if (begins_row(text, at)) return at;
    }
    for (size_t whole = 0;;) {
      const size_t start = text.find_first_not_of(between_rows(), whole);
      const size_t length = start == text.npos ? text.npos : end_of_value(text.substr(start));
      if (length == text.npos) return whole;
      whole = start + length;
    }
  }

  void survey(const TextChunk& chunk, BadRows& bad, const VisitText& visit) const override {
    each_row(chunk, chunk.view(), bad, [&](const Json& row) { visit_strings(row, visit); });
  }

  TypeGuess guess(const TextChunk& chunk, BadRows& bad, FileSpelling& spelling) const override {
    TypeGuess rows =
        TypeGuess::of_rows(reading_.target != nullptr ? &reading_.target->fields : nullptr);
    each_row(chunk, chunk.view(), bad, [&](const Json& row) { rows.observe(row, spelling); });
    return rows;
  }

  void parse(const TextChunk& chunk, BadRows& bad, FileSpelling& spelling,
             PieceOutput& out) const override {
    const bool is_guess = reading_.target->is_guess;
    // A key that a row lacks takes room all the same.
    const int64_t max_rows =
        1 + reading_.context.runtime->memory->batch_bytes() / bytes_of_nulls(*fields_);
    const std::string_view rest = parse_quickly(chunk.view(), max_rows, spelling, out);
    const auto builder = unwrap(
        arrow::RecordBatchBuilder::Make(to_arrow(*fields_), arrow::default_memory_pool(), 64));
    int64_t rows = 0;
    each_row(chunk, rest, bad, [&](const Json& row) {
      if (row.members().size() < keys_wanted_)
        fail(kInvalidArgument,
             "it lacks keys that other rows of this partial upsert have; write null for a null");
      int column = 0;
      for (const Value& value : values_from_object(*fields_, row, is_guess, spelling)) {
        append_value(*builder->GetField(column++), value);
      }
      if (++rows % max_rows == 0) out.add_rows(unwrap(builder->Flush()));
    });
    out.add_rows(unwrap(builder->Flush()));
  }

  int64_t bytes_to_parse(std::string_view text) const override {
    constexpr int64_t kBytesPerValue = 160;  // Of one row: as JSON's tree, and as ours.
    int64_t values = 0;
    int64_t max_values = 0;
    int64_t depth = 0;
    bool is_in_string = false;
    for (size_t at = 0; at < text.size(); at += text[at] == '\\' ? 2 : 1) {
      is_in_string ^= text[at] == '"';
      if (is_in_string) continue;
      depth += (text[at] == '{') - (text[at] == '}');
      values = depth > 0 ? values + (text[at] == ',') : 0;
      max_values = std::max(max_values, values);
    }
    return TextFormat::bytes_to_parse(text) + kBytesPerValue * max_values;
  }

 private:
  std::string_view between_rows() const { return is_array_ ? " \t\r\n,[]" : " \t\r\n,"; }

  // Gives the text from the first batch on that has a row of which JsonColumns is not sure.
  std::string_view parse_quickly(std::string_view text, int64_t max_rows, FileSpelling& spelling,
                                 PieceOutput& out) const {
    constexpr size_t kMaxRowBytes = 1 << 20;  // Longer ones have limits to check.
    JsonColumns columns(*fields_, reading_.target->is_guess, spelling, keys_wanted_);
    int64_t rows = 0;
    for (std::string_view rest = text;;) {
      rest.remove_prefix(std::min(rest.find_first_not_of(between_rows()), rest.size()));
      if (rows == max_rows || (rest.empty() && rows > 0)) {
        out.add_rows(columns.take());
        text = rest;
        rows = 0;
      }
      if (rest.empty()) return rest;
      std::string_view row = is_array_ ? "" : trim(rest.substr(0, rest.find('\n')));
      if (!row.ends_with('}')) row = rest.substr(0, end_of_value(rest));
      if (row.size() > kMaxRowBytes || !columns.add(row)) return text;
      rest.remove_prefix(row.size());
      ++rows;
    }
  }

  // Null unless it is sound.
  static std::optional<Json> try_row(std::string_view text) {
    std::optional<Json> row;
    if (text.starts_with('{') && text.ends_with('}'))
      tolerating({kCorrupt}, [&] { row = parse_row(text); });
    return row;
  }

  // A row that is broken must not swallow the lines after it, unless they are indented as its own.
  std::string_view broken_row(std::string_view rest, std::string_view value) const {
    if (is_array_) return value;
    std::string_view after = rest;
    do {
      take_line(after);
    } while (after.find_first_of(" \t}]\"") == 0 && !trim(after.substr(0, 80)).starts_with('{') &&
             after.data() < value.end());
    return rest.substr(0, rest.size() - after.size());
  }

  void each_row(const TextChunk& chunk, std::string_view rest, BadRows& bad,
                const std::function<void(const Json&)>& visit) const {
    const bool has_returns = chunk.view().find('\r') != std::string_view::npos;
    bool is_by_lines = !is_array_;  // While each line is a row, no search for its end is needed.
    for (;;) {
      rest.remove_prefix(std::min(rest.find_first_not_of(between_rows()), rest.size()));
      if (rest.empty()) break;
      std::string_view text;
      std::optional<Json> row;
      if (std::string_view lines = rest; is_by_lines) {
        text = trim(has_returns ? take_line(lines) : rest.substr(0, rest.find('\n')));
        row = try_row(text);
      }
      if (!row) {
        text = trim(rest.substr(0, end_of_value(rest)));
        row = try_row(text);
        is_by_lines &= !row;
      }
      if (!row) text = trim(broken_row(rest, text));
      rest.remove_prefix(std::max<size_t>(text.size(), 1));
      try {
        if (!chunk.is_utf8 && !is_utf8(text)) {
          fail(kCorrupt, "it is not UTF-8; `encoding` names the file's encoding");
        }
        const bool is_unparsed = !row;
        if (is_unparsed) row = parse_row(text);
        if (is_unparsed && row->kind() != Json::Kind::kObject)
          fail(kCorrupt, "{} is not a JSON object", excerpt(text));
        visit(*row);
      } catch (const Error& error) {
        if (!is_about_the_row(error)) throw;
        const std::string_view problem = error.what();
        const bool is_syntax = problem.starts_with("invalid JSON:");
        bad.add(text, text.data(), "", is_syntax ? explain(problem, text) : error.what());
        bad.raise();
      }
    }
    if (is_array_ && chunk.is_last && !trim(chunk.view()).ends_with(']')) {
      fail(kInvalidArgument, "{}: its JSON array is never closed; is the file cut short?",
           chunk.origin->name);
    }
  }

  static std::string explain(std::string_view problem, std::string_view text) {
    const bool has_last_comma =
        text.ends_with('}') && trim(text.substr(0, text.size() - 1)).ends_with(',');
    if (has_last_comma) return "invalid JSON: a comma follows the last member";
    if (text.starts_with('{') && end_of_value(text) == text.npos)
      return "invalid JSON: the object is never closed";
    return std::string(problem);
  }

  const Reading& reading_;
  bool is_array_;
  size_t keys_wanted_ = 0;
  const Fields* fields_ = nullptr;
};

}  // namespace

std::unique_ptr<TextFormat> make_json(const Reading& reading, const TextHead& head, TextTop& top) {
  for (std::string_view rest = head.text; !rest.empty();) {
    const std::string_view before = rest;
    const std::string_view line = trim(take_line(rest));
    if (line.empty()) continue;
    if (is_comment(line)) {
      top.above.emplace_back(line);
      continue;
    }
    top.bytes = head.text.size() - before.size();
    return std::make_unique<JsonRows>(reading, line.starts_with('['));
  }
  return nullptr;
}

}  // namespace nunatak
