#include "base/text.h"
#include "engine/arrow_types.h"
#include "engine/cells.h"
#include "ingest/text_format.h"

namespace nunatak {
namespace {

Json parse_row(std::string_view line) {
  if (line.starts_with('[')) {
    fail(kUnsupported,
         "a JSON array cannot be loaded; write one object a line, as jq -c '.[]' does");
  }
  if (line == "{") {
    fail(kUnsupported, "indented JSON cannot be loaded; write one object a line, as jq -c . does");
  }
  Json row = Json::parse(line);
  if (row.kind() != Json::Kind::kObject) fail(kCorrupt, "{} is not a JSON object", excerpt(line));
  return row;
}

// JSON has no raw line end inside a string, so any of them ends a row.
void each_row(const TextChunk& chunk, const std::function<void(const Json&)>& visit) {
  const char line_end = chunk.view().find('\n') != std::string_view::npos ? '\n' : '\r';
  for (std::string_view rest = chunk.view(); !rest.empty();) {
    const size_t length = std::min(rest.find(line_end), rest.size() - 1) + 1;
    const std::string_view line = trim(rest.substr(0, length));
    rest.remove_prefix(length);
    if (line.empty()) continue;
    try {
      visit(parse_row(line));
    } catch (const Error& error) {
      const std::string_view problem = error.what();
      fail(error.code() == kCorrupt ? kInvalidArgument : error.code(), "{}{} {}",
           chunk.place(line.data()), problem.starts_with("column ") ? ',' : ':', problem);
    }
  }
}

class JsonLines : public TextFormat {
 public:
  explicit JsonLines(const Target* target) : target_(target) {}

  size_t whole_rows(std::string_view text) override { return text.find_last_of("\r\n") + 1; }

  TypeGuess guess(const TextChunk& chunk) const override {
    TypeGuess rows;
    each_row(chunk, [&](const Json& row) { rows.observe(row); });
    return rows;
  }

  Batch parse(const TextChunk& chunk) const override {
    const auto schema = to_arrow(target_->fields);
    const auto builder =
        unwrap(arrow::RecordBatchBuilder::Make(schema, arrow::default_memory_pool()));
    each_row(chunk, [&](const Json& row) {
      int column = 0;
      for (const Value& value : values_from_object(target_->fields, row, target_->is_guess)) {
        append_value(*builder->GetField(column++), value);
      }
    });
    return unwrap(builder->Flush());
  }

 private:
  const Target* target_;
};

}  // namespace

std::shared_ptr<TextFormat> make_json_lines(const Target* target) {
  return std::make_shared<JsonLines>(target);
}

}  // namespace nunatak
