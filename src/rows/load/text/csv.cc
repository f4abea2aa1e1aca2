#include "kernel/base/text.h"
#include "rows/load/text/column_parser.h"
#include "rows/load/text/csv_layout.h"

namespace nunatak {
namespace {

// Rows are tokenized in blocks that stay in cache while each column is parsed.
constexpr size_t kBlockCells = 4096;

constexpr std::string_view kSkipAdvice = "; `skip_lines=N` skips lines above the real header";

bool is_blank(const Cell& cell) { return !cell.quoted && trim(cell.text()).empty(); }

struct Block {
  ColumnCells column(size_t index) const { return {cells.data() + index, width, rows}; }

  size_t width;
  size_t rows = 0;
  std::vector<Cell> cells;
  std::vector<std::string_view> texts;  // Of each row.
};

NumberStyle number_style_of(char delimiter, std::string_view head) {
  if (delimiter == ',') return NumberStyle::kPoint;
  if (delimiter == ';') return NumberStyle::kUnknown;
  for (size_t at = head.find(',', 1); at < head.size() - 1; at = head.find(',', at + 1)) {
    if (is_digit(head[at - 1]) && is_digit(head[at + 1])) return NumberStyle::kShowsCommas;
  }
  return NumberStyle::kPointOnly;
}

class Csv : public TextFormat {
 public:
  // `fresh` is the layout if it is yet to be bound, and `place` its header's.
  Csv(const Reading& reading, const std::string& name, std::shared_ptr<const CsvLayout> layout,
      CsvLayout* fresh = nullptr, std::string place = {})
      : reading_(reading),
        options_(reading.options),
        name_(name),
        layout_(std::move(layout)),
        syntax_(layout_->syntax),
        names_(layout_->names),
        fresh_(fresh),
        place_(std::move(place)) {}

  void bind(const Fields& fields, const std::set<std::string>& filled) override {
    if (fresh_ != nullptr) at_place(place_, [&] { fresh_->bind(reading_, fields, filled); });
    if (reading_.is_guessing || filled.empty()) return;
    filling_ = Projection::by_name(*layout_->schema, fields);
  }

  void describe(Dialect& dialect) const override {
    dialect.emplace_back("delimiter",
                         syntax_.delimiter == '\t' ? "tab" : excerpt({&syntax_.delimiter, 1}));
    dialect.emplace_back("header", options_.has_header ? "yes" : "no");
  }

  size_t whole_rows(std::string_view text) const override { return whole_csv_rows(text, syntax_); }

  void survey(const TextChunk& chunk, BadRows& bad, const VisitText& visit) const override {
    each_block(chunk, bad, [&](const Block& block) {
      for (size_t i = 0; i < layout_->named.size(); ++i) {
        if (!reading_.is_guessing && !is_stored_as_number(layout_->fields[i].type)) continue;
        const ColumnCells cells = block.column(layout_->named[i]);
        for (size_t row = 0; row < block.rows; ++row) visit(name_of(i), cells[row].text());
      }
    });
  }

  TypeGuess guess(const TextChunk& chunk, BadRows& bad, FileSpelling& spelling) const override {
    TypeGuess rows =
        TypeGuess::of_rows(reading_.target != nullptr ? &reading_.target->fields : nullptr);
    std::vector<ColumnSpelling> columns;
    for (size_t i = 0; i < layout_->named.size(); ++i) {
      rows.member(name_of(i), i).is_unnamed = layout_->unnamed.contains(layout_->named[i]);
      columns.emplace_back(spelling, name_of(i));
    }
    each_block(chunk, bad, [&](const Block& block) {
      for (size_t i = 0; i < columns.size(); ++i) {
        const ColumnCells cells = block.column(layout_->named[i]);
        for (size_t row = 0; row < block.rows; ++row) {
          rows.member_at(i).observe(cells[row].text(), written(cells[row]), columns[i]);
        }
      }
    });
    return rows;
  }

  void parse(const TextChunk& chunk, BadRows& bad, FileSpelling& spelling,
             PieceOutput& out) const override {
    std::vector<std::unique_ptr<ColumnParser>> parsers;
    for (const Field& field : layout_->fields) {
      parsers.push_back(ColumnParser::make(field, reading_.target->is_guess,
                                           {spelling, name_of(parsers.size())}));
    }
    int64_t rows = 0;
    std::vector<int64_t> bad_rows;
    each_block(chunk, bad, [&](const Block& block) {
      std::vector<BadCell> bad_cells;
      for (size_t i = 0; i < parsers.size(); ++i) {
        parsers[i]->append(block.column(layout_->named[i]), bad_cells);
      }
      for (BadCell& one : bad_cells) {
        const size_t index = one.cell - block.cells.data();
        bad.add(block.texts[index / block.width], one.cell->data, title_of(index % block.width),
                std::move(one.problem));
        bad_rows.push_back(rows + index / block.width);
      }
      const size_t used = block.texts[block.rows - 1].end() - chunk.view().begin();
      if (rows == 0 && used < chunk.text.size()) {
        const size_t likely = std::min(block.rows * chunk.text.size() / used, size_t{1} << 20);
        for (const auto& parser : parsers) parser->reserve(likely + likely / 32);
      }
      rows += block.rows;
    });
    arrow::ArrayVector columns;
    for (const auto& parser : parsers) columns.push_back(parser->finish());
    Batch batch = arrow::RecordBatch::Make(layout_->schema, rows, std::move(columns));
    if (!bad_rows.empty()) {
      std::vector<uint8_t> keep(rows, 1);
      for (const int64_t row : bad_rows) keep[row] = 0;
      batch = keep_rows(batch, keep);
    }
    out.add_rows(
        at_place(name_, [&] { return (filling_ ? filling_ : layout_->projection)->apply(batch); }));
  }

 private:
  const std::string& name_of(size_t named) const { return names_[layout_->named[named]]; }

  Written written(const Cell& cell) const {
    return cell.quoted && reading_.quotes_mean_text ? Written::kAsJsonString : Written::kBare;
  }

  std::string title_of(size_t column) const {
    return str("column {}{}", column + 1,
               names_[column].empty() ? "" : " " + excerpt(names_[column]));
  }

  // Applies to a row what few files need. False if the row is bad.
  bool tidy(Cell* row, std::string_view text, bool is_known_utf8, BadRows& bad) const {
    for (size_t column = 0; column < names_.size(); ++column) {
      Cell& cell = row[column];
      if (!cell.quoted) {
        std::string_view bare = options_.trim ? trim(cell.text()) : cell.text();
        if (layout_->space_follows_delimiter && column > 0 && bare.starts_with(' '))
          bare.remove_prefix(1);
        const bool is_null = std::ranges::count(options_.null_texts, bare) > 0;
        cell = {bare.data(), is_null ? 0 : static_cast<uint32_t>(bare.size()), false};
      }
      std::string problem;
      if (!is_known_utf8 && !is_utf8(cell.text())) {
        problem = excerpt(cell.text()) + " is not UTF-8; `encoding` names the file's encoding";
      } else if (names_[column].empty() && !trim(cell.text()).empty()) {
        problem =
            str("{} has no name in the header{}{}", excerpt(cell.text()),
                layout_->unnamed.contains(column) ? "; `evolve` adds its column" : "", kSkipAdvice);
      } else {
        continue;
      }
      bad.add(text, cell.data, title_of(column), std::move(problem));
      return false;
    }
    return true;
  }

  // For a row that has too many or too few fields, or starts with a blank one. In a file of one
  // column, an empty line is a null.
  bool is_sound(Cell* row, size_t count, std::string_view text, BadRows& bad) const {
    const size_t width = names_.size();
    if (count == 1 && width == 1) return true;
    if (count <= width && std::all_of(row, row + count, is_blank)) {
      // Spreadsheets leave such rows behind, but an export of a row of nulls looks the same.
      if (count > 1) reading_.notes.warn("blank", name_ + ": rows with no values are left out");
      return false;
    }
    if (count == width) return true;
    if (count < width && options_.pad_rows) {
      std::fill(row + count, row + width, Cell{row[count - 1].data, 0, false});
      return true;
    }
    const std::string_view advice = width == 1      ? kSkipAdvice
                                    : count < width ? "; `pad_rows` makes the rest null"
                                    : count == width + 1
                                        ? "; quote a value that holds the delimiter, or give "
                                          "`row_names` if each row begins with a name"
                                        : "";
    bad.add(
        text, text.data(), str("column {}", std::min(count, width) + 1),
        str("the row has {}, but the first row has {}{}", counted(count, "field"), width, advice));
    return false;
  }

  void each_block(const TextChunk& chunk, BadRows& bad,
                  const std::function<void(const Block&)>& visit) const {
    const size_t width = names_.size();
    const size_t block_rows =
        std::min(std::max<size_t>(16, kBlockCells / width), chunk.text.size() / width + 1);
    const bool needs_tidying = !chunk.is_utf8 || layout_->space_follows_delimiter ||
                               options_.trim || !options_.null_texts.empty() ||
                               layout_->named.size() < width;
    Block block{width, 0, std::vector<Cell>(block_rows * width),
                std::vector<std::string_view>(block_rows)};
    for (CsvTokenizer tokenizer(chunk, syntax_); !tokenizer.at_end();) {
      size_t rows = 0;
      for (size_t tried = 0; tried < block_rows && !tokenizer.at_end(); ++tried) {
        const char* const start = tokenizer.position();
        Cell* const row = &block.cells[rows * width];
        try {
          const size_t count = tokenizer.read_row(row, width);
          const std::string_view text(start, tokenizer.position());
          const bool is_usual = count == width && row[0].size > 0 && row[0].data[0] != ' ';
          if (!is_usual && !is_sound(row, count, text, bad)) continue;
          if (layout_->is_repeated_in(row)) {
            bad.add(text, start, "column 1",
                    "the row repeats the header; load joined files one by one, or set such rows "
                    "aside with `rejects`");
            continue;
          }
          if (needs_tidying && !tidy(row, text, chunk.is_utf8, bad)) continue;
          block.texts[rows++] = text;
        } catch (const BadQuote& quote) {
          tokenizer.resume_after(quote.opening);
          bad.add({start, tokenizer.position()}, quote.opening, str("column {}", quote.column + 1),
                  quote.what());
        }
      }
      block.rows = rows;
      if (rows > 0) visit(block);
      bad.raise();
    }
  }

  const Reading& reading_;
  const LoadOptions& options_;
  const std::string& name_;
  std::shared_ptr<const CsvLayout> layout_;
  const CsvSyntax& syntax_;
  const std::vector<std::string>& names_;
  CsvLayout* fresh_;
  std::string place_;
  std::optional<Projection> filling_;
};

void warn_of_header(const Reading& reading, const std::string& name, const CsvHeader& header) {
  if (!header.above.empty() && reading.options.from_line.empty()) {
    reading.notes.warn(
        "title", str("{}: left out {} above the header, from {}; `skip_lines=N` sets how many",
                     name, counted(std::ssize(header.above), "line"), excerpt(header.above[0])));
  }
  if (header.cells_added > 0) {
    reading.notes.warn("last delimiter",
                       name + ": each row has an empty field past the header's, which is left out");
  }
  if (reading.options.has_header && reading.is_guessing && is_value(header.cells[0])) {
    reading.notes.warn("header",
                       str("{}: the column name {} looks like a value; if the file has no "
                           "header, give `has_header=false`",
                           name, excerpt(header.cells[0])));
  }
}

// Not if the first row may differ from the header in its last delimiter.
bool can_reuse(const CsvLayout& layout, std::string_view text) {
  if (!text.starts_with(layout.text)) return false;
  text.remove_prefix(layout.text.size());
  const std::string_view row = take_line(text);
  return !row.empty() &&
         row.ends_with(layout.syntax.delimiter) == layout.unnamed.contains(layout.names.size() - 1);
}

}  // namespace

std::unique_ptr<TextFormat> make_csv(const Reading& reading, const TextHead& head, Memo& memo,
                                     TextTop& top) {
  if (memo.csv && can_reuse(*memo.csv, head.text)) {
    top = {.bytes = memo.csv->text.size(),
           .style = number_style_of(memo.csv->syntax.delimiter, head.text)};
    return std::make_unique<Csv>(reading, head.name, memo.csv);
  }
  const LoadOptions& options = reading.options;
  const auto header = at_place(head.name, [&] {
    return find_header(head.text, options,
                       reading.target != nullptr ? &reading.target->fields : nullptr);
  });
  if (!header) return nullptr;
  warn_of_header(reading, head.name, *header);
  const std::string place = str("{}, line {}", head.name,
                                head.line + count_line_ends(head.text.substr(0, header->begin)));
  const auto layout =
      at_place(place, [&] { return std::make_shared<CsvLayout>(*header, options.has_header); });
  top = {options.has_header ? header->end : header->begin, header->above,
         number_style_of(header->syntax.delimiter, head.text)};
  layout->text = head.text.substr(0, header->end);
  // Only a header of the table's own columns is sure to be a header in the next file too.
  const bool is_reusable = !reading.is_guessing && options.has_header && header->begin == 0 &&
                           header->cells_added == 0 && !layout->unnamed.contains(0) &&
                           layout->names.size() > 1 && layout->text.ends_with('\n');
  if (is_reusable) memo.csv = layout;
  return std::make_unique<Csv>(reading, head.name, layout, layout.get(), place);
}

}  // namespace nunatak
