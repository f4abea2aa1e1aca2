#include "rows/load/text/csv_header.h"

#include "kernel/base/text.h"
#include "rows/load/columns.h"
#include "rows/load/text/csv_tokenizer.h"

namespace nunatak {
namespace {

constexpr std::string_view kDelimiters = "\t;,|";  // A tie goes to the earlier.
constexpr size_t kMaxRowsAbove = 50;
constexpr size_t kRowsBelow = 5;

// Excel's way to name the delimiter, on a line of its own.
constexpr std::string_view kDelimiterLine = "sep=";

struct Row {
  size_t filled() const { return cells.size() - std::ranges::count(cells, ""); }
  // Whether its empty cells are all at its end, as when a spreadsheet pads a line.
  bool is_filled_from_left() const {
    return std::ranges::find(cells, "") - cells.begin() == filled();
  }

  std::vector<std::string> cells;
  size_t begin = 0;
  size_t end = 0;
  char delimiter = 0;
  bool is_spaced = true;  // A space follows each delimiter.
  bool follows_blank = false;
};

// Unlike the tokenizer it forgives any quote, since a title may hold anything.
Row split_row(std::string_view text, size_t begin, const CsvSyntax& syntax) {
  const char delimiter = syntax.delimiter;
  Row row{.begin = begin, .delimiter = delimiter};
  for (size_t at = begin;; ++at) {
    if (at != begin) row.is_spaced &= text.substr(at).starts_with(' ');
    const size_t first =
        delimiter == ' ' ? at : std::min(text.find_first_not_of(' ', at), text.size());
    const size_t closing = text.substr(first).starts_with(syntax.quote)
                               ? syntax.closing_quote(text, first)
                               : text.npos;
    size_t end = syntax.end_of_field(text, closing == text.npos ? at : closing + 1);
    const bool is_quoted =
        closing != text.npos && trim(text.substr(closing + 1, end - closing - 1)).empty();
    if (!is_quoted) end = syntax.end_of_field(text, at);
    std::string& cell = row.cells.emplace_back(
        is_quoted ? text.substr(first + 1, closing - first - 1) : text.substr(at, end - at));
    cell.resize(syntax.unescape(cell.data(), cell.data() + cell.size(), is_quoted) - cell.data());
    cell = std::string(trim(cell));
    at = end;
    if (at < text.size() && text[at] == delimiter) continue;
    std::string_view rest = text.substr(at);
    take_line(rest);
    row.end = text.size() - rest.size();
    return row;
  }
}

class HeaderSearch {
 public:
  HeaderSearch(std::string_view text, char delimiter, const LoadOptions& options,
               const Fields* known)
      : text_(text), delimiter_(delimiter), options_(options), known_(known) {}

  CsvSyntax syntax_with(char delimiter) const {
    return {delimiter, options_.quote != 0 ? options_.quote : CsvSyntax::kNoQuote, options_.escape};
  }

  // The first row at or after `begin` that is not blank, with the delimiter that suits it.
  std::optional<Row> row_from(size_t begin) const {
    if (delimiter_ != 0) return next_row(begin, delimiter_);
    const auto first = next_row(begin, ',');
    if (!first) return std::nullopt;
    Row best = split(first->begin, ',');
    std::pair<int, size_t> best_score{0, 1};
    for (const char delimiter : kDelimiters) {
      Row row = split(first->begin, delimiter);
      if (row.cells.size() == 1) continue;
      // Values often hold commas, but a tab or a semicolon in two rows alike is no chance.
      const auto below = next_row(row.end, delimiter);
      const bool agrees = below && below->cells.size() == row.cells.size();
      const std::pair score(!agrees                                 ? 0
                            : delimiter == '\t' || delimiter == ';' ? 2
                                                                    : 1,
                            row.cells.size());
      if (score <= best_score) continue;
      best_score = score;
      best = std::move(row);
    }
    best.follows_blank = first->follows_blank;
    if (best.filled() > 0) return best;
    const size_t after = std::max(best.end, text_.find_first_not_of("\t;,| \r\n", best.end));
    auto later = after == text_.npos
                     ? std::nullopt
                     : row_from(std::max(best.end, text_.find_last_of("\r\n", after) + 1));
    if (later) later->follows_blank = true;
    return later;
  }

  // Gives the header, and adds the rows above it to `above`.
  Row find(const Row& first, std::vector<Row>& above) const {
    if (names_known_columns(first) && (first.cells.size() > 1 || fits(first))) return first;
    std::vector<Row> rows{first};
    while (rows.size() <= kMaxRowsAbove) {
      auto row = row_from(rows.back().end);
      if (!row) break;
      if (is_header_below(rows, *row)) {
        above = std::move(rows);
        return std::move(*row);
      }
      rows.push_back(std::move(*row));
    }
    const auto header = std::ranges::find_if(rows, [&](const Row& row) {
      return !is_comment(line_of(row)) || (row.cells.size() > 1 && fits(row));
    });
    if (header == rows.end()) return first;
    above.assign(rows.begin(), header);
    return *header;
  }

  // Some programs end the header with a delimiter but not the rows, or the reverse. The header
  // then takes the width of the rows, so that every row is still held to one width.
  void match_last_delimiter(Row& header) const {
    const size_t width = header.cells.size();
    const std::vector<Row> rows = rows_below(header);
    if (rows.empty() || header.filled() < 2) return;
    if (header.cells.back().empty() && rows[0].cells.size() == width - 1)
      return header.cells.pop_back();
    const auto has_one_more = [&](const Row& row) {
      return row.cells.size() == width + 1 && row.cells.back().empty();
    };
    // One such row could as well have a stray delimiter in a value.
    if (rows.size() > 1 && std::ranges::all_of(rows, has_one_more)) header.cells.emplace_back();
  }

  // R leaves the column of its row names out of the header. Unquoted rows with a field too many may
  // as well have a stray comma.
  bool has_row_names(const Row& header) const {
    const std::vector<Row> rows = rows_below(header);
    const auto is_quoted = [&](const Row& row) { return text_[row.begin] == options_.quote; };
    const auto is_wider = [&](const Row& row) {
      return row.cells.size() == header.cells.size() + 1;
    };
    const auto is_full = [](const Row& row) { return !row.cells.back().empty(); };
    return std::ranges::all_of(rows, is_wider) && std::ranges::any_of(rows, is_full) &&
           ((is_quoted(header) && std::ranges::all_of(rows, is_quoted)) ||
            (header.delimiter == '\t' && rows.size() > 1));
  }

  std::string_view line_of(const Row& row) const {
    return trim(text_.substr(row.begin, row.end - row.begin));
  }

 private:
  Row split(size_t begin, char delimiter) const {
    return split_row(text_, begin, syntax_with(delimiter));
  }

  std::optional<Row> next_row(size_t begin, char delimiter) const {
    for (size_t at = begin; at < text_.size();) {
      Row row = split(at, delimiter);
      row.follows_blank = at != begin;
      if (row.filled() > 0 || line_of(row).find(syntax_with(delimiter).quote) != text_.npos)
        return row;
      at = row.end;
    }
    return std::nullopt;
  }

  std::vector<Row> rows_below(const Row& row) const {
    std::vector<Row> rows;
    for (size_t end = row.end; rows.size() < kRowsBelow; end = rows.back().end) {
      auto next = next_row(end, row.delimiter);
      if (!next) break;
      rows.push_back(std::move(*next));
    }
    return rows;
  }

  // Whether the next row could be data under this header.
  bool fits(const Row& row) const {
    const auto below = next_row(row.end, row.delimiter);
    return !below || below->cells.size() == row.cells.size();
  }

  bool names_known_columns(const Row& row) const {
    return known_ != nullptr && std::ranges::all_of(row.cells, [&](const std::string& cell) {
             return cell.empty() || match_column(*known_, cell) != nullptr;
           });
  }

  // Whether a column has a name here, and only numbers or dates below.
  bool stands_over_values(const Row& row) const {
    const std::vector<Row> rows = rows_below(row);
    for (size_t i = 0; i < row.cells.size(); ++i) {
      const auto is_typed = [&](const Row& one) {
        return i < one.cells.size() && is_value(one.cells[i]);
      };
      const auto is_text = [&](const Row& one) {
        return i < one.cells.size() && !is_typed(one) && !is_null_word(one.cells[i]);
      };
      if (is_text(row) && std::ranges::any_of(rows, is_typed) &&
          std::ranges::none_of(rows, is_text))
        return true;
    }
    return false;
  }

  // Lines are skipped only where they could be neither this table's header nor its rows.
  bool is_header_below(const std::vector<Row>& above, const Row& row) const {
    if (is_comment(line_of(row)) || !fits(row)) return false;
    const bool is_known = names_known_columns(row);
    if (!is_known && (row.filled() < 2 || is_value(row.cells[0]))) return false;
    const bool is_sure = is_known || stands_over_values(row);
    // In a file with a blank line after every row, one sets nothing apart.
    const std::vector<Row> below = rows_below(row);
    const bool is_apart =
        row.follows_blank && (below.empty() || !std::ranges::all_of(below, &Row::follows_blank));
    bool is_in_doubt = false;
    for (const Row& other : above) {
      const Row line = split(other.begin, row.delimiter);
      const bool is_as_wide = line.cells.size() == row.cells.size();
      const bool is_title = line.filled() == 1 && line.is_filled_from_left();
      if (is_comment(line_of(other))) {
        is_in_doubt |= is_as_wide && !is_title && !is_sure;
      } else if (is_title) {
        if (!is_sure && !is_apart && !is_as_wide) return false;
        // Two such lines may as well be a header and a row.
        const bool is_clear = above.size() == 1 || is_known ? is_sure || is_apart
                                                            : is_sure && (is_apart || !is_as_wide);
        is_in_doubt |= !is_clear;
      } else if (!is_apart) {
        // Such as a title with a comma in it, or a header that leaves its last columns unnamed.
        if (!is_sure || line.filled() >= row.filled() || !line.is_filled_from_left()) return false;
        is_in_doubt |= !is_known && (line.cells.size() >= row.cells.size() || fits(other));
      } else if (!is_known) {
        if (!is_sure && (is_as_wide || line.filled() >= row.filled())) return false;
        is_in_doubt |= line.filled() >= row.filled() || !line.is_filled_from_left();
      }
    }
    if (!is_in_doubt || !options_.from_line.empty()) return true;
    fail(kInvalidArgument,
         "the header may be {} or, below it, {}; give `skip_lines=0` or `skip_lines={}`",
         excerpt(line_of(above[0])), excerpt(line_of(row)),
         count_line_ends(text_.substr(0, row.begin)));
  }

  std::string_view text_;
  char delimiter_;
  const LoadOptions& options_;
  const Fields* known_;
};

}  // namespace

bool is_value(std::string_view cell) { return spell_number(cell) || spell_date(cell); }

std::optional<CsvHeader> find_header(std::string_view text, const LoadOptions& options,
                                     const Fields* known) {
  char delimiter = options.delimiter;
  size_t begin = 0;
  std::string_view rest = text;
  const std::string_view top = take_line(rest);
  if (top.size() == kDelimiterLine.size() + 1 && top.starts_with(kDelimiterLine)) {
    if (delimiter == 0 && is_valid_delimiter(top.back())) delimiter = top.back();
    begin = text.size() - rest.size();
  }
  const HeaderSearch search(text, delimiter, options, known);
  std::optional<Row> row = search.row_from(begin);
  if (!row) return std::nullopt;
  std::vector<Row> above;
  if (options.has_header && !options.skip_lines) row = search.find(*row, above);
  const bool is_spaced = options.has_header && row->is_spaced && row->cells.size() > 1;
  if (options.has_header && (options.row_names || search.has_row_names(*row)))
    row->cells.emplace(row->cells.begin());
  const size_t written_width = row->cells.size();
  if (options.has_header) search.match_last_delimiter(*row);
  CsvHeader header{search.syntax_with(row->delimiter), row->cells, is_spaced, row->begin, row->end};
  header.cells_added = std::ssize(row->cells) - static_cast<int64_t>(written_width);
  for (const Row& other : above) header.above.emplace_back(search.line_of(other));
  return header;
}

}  // namespace nunatak
