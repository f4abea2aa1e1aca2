#include <atomic>
#include <set>

#include "base/limits.h"
#include "base/text.h"
#include "engine/arrow_types.h"
#include "engine/projection.h"
#include "ingest/column_parser.h"
#include "ingest/text_format.h"

namespace nunatak {
namespace {

// Rows are tokenized in blocks that stay in cache while each column is parsed.
constexpr size_t kBlockCells = 4096;

// Excel's way to name the delimiter, on a line of its own.
constexpr std::string_view kDelimiterLine = "sep=";

constexpr std::string_view kSkipAdvice = "; skip any lines above the real header";

bool names_delimiter(std::string_view text) {
  const size_t length = kDelimiterLine.size() + 1;
  return text.starts_with(kDelimiterLine) && text.find_first_of("\r\n") == length;
}

bool is_blank(const Cell& cell) { return !cell.quoted && trim(cell.text()).empty(); }

class Csv : public TextFormat {
 public:
  Csv(const LoadOptions& options, const Target* target, const Runtime& runtime)
      : options_(options),
        target_(target),
        runtime_(runtime),
        spelling_(options),
        delimiter_(options.delimiter) {}

  size_t whole_rows(std::string_view text) override {
    return whole_csv_rows(text, delimiter_for(text));
  }

  bool take_header(TextChunk& chunk) override {
    if (!names_.empty()) return true;
    delimiter_ = delimiter_for(chunk.view());
    if (names_delimiter(chunk.view())) skip(chunk, kDelimiterLine.size() + 1);
    // Without a header the first row is read again, so it is the copy that is tokenized.
    std::string copy(chunk.view());
    copy.append(TextChunk::kPadding, '\n');
    const TextChunk scratch{chunk.source, chunk.offset, {copy.data(), chunk.text.size()}};
    CsvTokenizer tokenizer(scratch, delimiter_);
    std::vector<Cell> cells(kMaxLoadedColumns);
    while (!tokenizer.at_end()) {
      const char* const row = tokenizer.position();
      const size_t count = tokenizer.read_row(cells.data(), cells.size());
      if (count == 1 && is_blank(cells[0])) continue;
      try {
        if (count > cells.size()) {
          fail(kInvalidArgument, "it is past the limit of {} columns", kMaxLoadedColumns);
        }
        cells.resize(count);
        name_columns(cells);
        if (target_ != nullptr) match_columns();
      } catch (const Error& error) {
        fail(error.code(), "{}: {}", scratch.place(row), error.what());
      }
      if (options_.has_header) skip(chunk, tokenizer.position() - copy.data());
      return true;
    }
    return false;
  }

  TypeGuess guess(const TextChunk& chunk) const override {
    TypeGuess rows;
    for (size_t i = 0; i < named_.size(); ++i) rows.member(names_[named_[i]], i);
    each_block(chunk, [&](const Cell* cells, size_t count) {
      for (size_t i = 0; i < named_.size(); ++i) {
        const ColumnCells column{cells + named_[i], names_.size(), count};
        for (size_t row = 0; row < count; ++row) {
          const std::string_view text = column[row].text();
          if (trim(text).empty()) continue;
          if (spelling_.is_standard()) {
            rows.member_at(i).observe(text);
          } else {
            rows.member_at(i).observe(spelling_.to_standard(text), Written::kBare, text);
          }
        }
      }
    });
    return rows;
  }

  Batch parse(const TextChunk& chunk) const override {
    std::vector<std::unique_ptr<ColumnParser>> parsers;
    for (const Field& field : fields_) {
      parsers.push_back(ColumnParser::make(field, target_->is_guess, spelling_));
    }
    int64_t rows = 0;
    each_block(chunk, [&](const Cell* cells, size_t count) {
      std::optional<BadCell> first_bad;
      for (size_t i = 0; i < parsers.size(); ++i) {
        auto bad = parsers[i]->append({cells + named_[i], names_.size(), count});
        if (bad && (!first_bad || bad->cell < first_bad->cell)) first_bad = std::move(bad);
      }
      if (first_bad) refuse(chunk, cells, *first_bad->cell, first_bad->problem);
      warn_of_empty_row(chunk, cells, count);
      if (rows == 0) {
        const size_t used = cells[count * names_.size() - 1].data - chunk.text.data() + 1;
        const size_t likely_rows = std::min(count * chunk.text.size() / used, size_t{1} << 20);
        for (const auto& parser : parsers) parser->reserve(likely_rows + likely_rows / 32);
      }
      rows += count;
    });
    arrow::ArrayVector columns;
    for (const auto& parser : parsers) columns.push_back(parser->finish());
    return at_place(chunk.source->name, [&] {
      return projection_->apply(arrow::RecordBatch::Make(schema_, rows, std::move(columns)));
    });
  }

 private:
  char delimiter_for(std::string_view text) const {
    if (delimiter_ != 0) return delimiter_;
    const char named = names_delimiter(text) ? text[kDelimiterLine.size()] : 0;
    return is_valid_delimiter(named) ? named : sniff_delimiter(text);
  }

  static void skip(TextChunk& chunk, size_t count) {
    count = std::min(count, chunk.text.size());
    chunk.text = chunk.text.subspan(count);
    chunk.offset += count;
  }

  void name_columns(const std::vector<Cell>& header) {
    const bool by_position = !options_.has_header && target_ != nullptr;
    if (by_position && header.size() != target_->fields.size()) {
      fail(kInvalidArgument, "the row has {} fields, but the table has {} columns", header.size(),
           target_->fields.size());
    }
    std::set<std::string> seen;
    for (const Cell& cell : header) {
      const size_t index = names_.size();
      std::string& name = names_.emplace_back(cell.quoted ? cell.text() : trim(cell.text()));
      if (by_position) {
        name = target_->fields[index].name;
      } else if (!options_.has_header || (index == 0 && name.empty())) {
        name = str("column{}", index + 1);  // pandas and R leave their index unnamed.
      }
      if (name.empty()) continue;
      if (!is_utf8(name) || name.find('\0') != name.npos) {
        fail(kInvalidArgument, "the column name {} is not UTF-8 text", excerpt(name));
      }
      if (!seen.insert(name).second) {
        fail(kInvalidArgument, "two columns are named {}", excerpt(name));
      }
      named_.push_back(index);
    }
    space_follows_delimiter_ =
        options_.has_header && header.size() > 1 &&
        std::all_of(header.begin() + 1, header.end(), [](const Cell& cell) {
          return cell.quoted ? cell.data[-2] == ' ' : cell.text().starts_with(' ');
        });
  }

  void match_columns() {
    for (const size_t index : named_) {
      const std::string& name = names_[index];
      const Field* field = find_child(target_->fields, name);
      if (field == nullptr || (target_->is_guess && field->name != name)) {
        fail(kInvalidArgument, "the table has no column {}{}", excerpt(name),
             suggestion(name, names_of(target_->fields)));
      }
      fields_.push_back(*field);
    }
    schema_ = to_arrow(fields_);
    projection_ = Projection::by_name(*schema_, target_->fields);
  }

  [[noreturn]] void refuse(const TextChunk& chunk, const Cell* block, const Cell& cell,
                           std::string_view problem) const {
    const size_t column = (&cell - block) % names_.size();
    fail(kInvalidArgument, "{}, column {}{}: {}", chunk.place(cell.data), column + 1,
         names_[column].empty() ? "" : " " + excerpt(names_[column]), problem);
  }

  // Spreadsheets leave such rows behind, but an export of a row of nulls looks the same.
  void warn_of_empty_row(const TextChunk& chunk, const Cell* cells, size_t rows) const {
    const size_t width = names_.size();
    for (const Cell* row = cells; width > 1 && row < cells + rows * width; row += width) {
      if (!std::all_of(row, row + width, std::mem_fn(&Cell::is_null))) continue;
      if (warned_of_empty_row_.exchange(true)) return;
      runtime_.warn(chunk.place(row->data) + ": rows with no values are loaded as rows of nulls");
    }
  }

  // Applies to a row what few files need.
  void tidy(const TextChunk& chunk, Cell* row, bool chunk_is_utf8) const {
    for (size_t column = 0; column < names_.size(); ++column) {
      Cell& cell = row[column];
      if (!cell.quoted && space_follows_delimiter_ && column > 0 && cell.text().starts_with(' ')) {
        cell = {cell.data + 1, cell.size - 1, false};
      }
      if (!cell.quoted && cell.text() == options_.null_text) cell.size = 0;
      if (!chunk_is_utf8 && !is_utf8(cell.text())) {
        refuse(chunk, row, cell, excerpt(cell.text()) + " is not UTF-8; convert the file first");
      }
      if (names_[column].empty() && !trim(cell.text()).empty()) {
        refuse(chunk, row, cell,
               str("{} has no name in the header{}", excerpt(cell.text()), kSkipAdvice));
      }
    }
  }

  // Whether a row was read. In a file of one column, an empty line is a null.
  bool read_row(const TextChunk& chunk, CsvTokenizer& tokenizer, Cell* row) const {
    const char* const start = tokenizer.position();
    const size_t count = tokenizer.read_row(row, names_.size());
    if (count == names_.size()) return true;
    if (count == 1 && is_blank(row[0])) return false;
    fail(kInvalidArgument, "{}, column {}: the row has {} field{}, but the first row has {}{}",
         chunk.place(start), std::min(count, names_.size()) + 1, count, count == 1 ? "" : "s",
         names_.size(), names_.size() == 1 ? kSkipAdvice : "");
  }

  void each_block(const TextChunk& chunk,
                  const std::function<void(const Cell*, size_t rows)>& visit) const {
    const size_t width = names_.size();
    const size_t block_rows = std::max<size_t>(16, kBlockCells / width);
    const bool chunk_is_utf8 = is_utf8(chunk.view());
    const bool needs_tidying = !chunk_is_utf8 || space_follows_delimiter_ ||
                               !options_.null_text.empty() || named_.size() < width;
    std::vector<Cell> cells(block_rows * width);
    for (CsvTokenizer tokenizer(chunk, delimiter_); !tokenizer.at_end();) {
      size_t rows = 0;
      std::exception_ptr failure;  // A bad value in an earlier row is reported first.
      try {
        while (rows < block_rows && !tokenizer.at_end()) {
          Cell* const row = &cells[rows * width];
          if (!read_row(chunk, tokenizer, row)) continue;
          if (needs_tidying) tidy(chunk, row, chunk_is_utf8);
          ++rows;
        }
      } catch (const Error&) {
        failure = std::current_exception();
      }
      if (rows > 0) visit(cells.data(), rows);
      if (failure) std::rethrow_exception(failure);
    }
  }

  const LoadOptions& options_;
  const Target* target_;
  const Runtime& runtime_;
  Spelling spelling_;
  mutable std::atomic<bool> warned_of_empty_row_ = false;
  char delimiter_;
  bool space_follows_delimiter_ = false;
  std::vector<std::string> names_;  // A column with no name must hold nothing.
  std::vector<size_t> named_;       // The positions of those with a name.
  Fields fields_;                   // Their fields in the target.
  std::shared_ptr<arrow::Schema> schema_;
  std::optional<Projection> projection_;
};

}  // namespace

std::shared_ptr<TextFormat> make_csv(const LoadOptions& options, const Target* target,
                                     const Runtime& runtime) {
  return std::make_shared<Csv>(options, target, runtime);
}

}  // namespace nunatak
