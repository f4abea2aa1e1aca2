// CSV as Spark reads it, where a backslash escapes only a quote or itself.

#include "sql/spark/functions/families.h"

namespace nunatak::spark {
namespace {

// The arguments are a text, and its separator, quote, escape and word for null.
class Cells {
 public:
  explicit Cells(const Row& r) : r_(r), rest_(r.text(0)) {}

  Value rows() {
    List rows;
    while (!rest_.empty()) {
      const std::string_view line = rest_.substr(0, rest_.find_first_of("\r\n"));
      List cells;
      if (trim(line).empty() && line.find(r_.text(1)) == line.npos)
        rest_.remove_prefix(line.size());
      while (!at_line_end() || !cells.empty()) {
        cells.push_back(take_cell());
        if (!accept(r_.text(1))) break;
      }
      if (!cells.empty()) rows.emplace_back(std::move(cells));
      rest_.remove_prefix(rest_.empty() ? 0 : 1);
    }
    return Value(std::move(rows));
  }

 private:
  bool accept(std::string_view mark) {
    return !mark.empty() && rest_.starts_with(mark) && (rest_.remove_prefix(mark.size()), true);
  }
  bool at_line_end() const { return rest_.empty() || rest_[0] == '\n' || rest_[0] == '\r'; }
  bool at_cell_end() const { return at_line_end() || rest_.starts_with(r_.text(1)); }
  char take() { return std::exchange(rest_, rest_.substr(1))[0]; }

  Value take_cell() {
    const std::string& quote = r_.text(2);
    const std::string& escape = r_.text(3);
    const std::string_view start = rest_;
    std::string cell;
    const bool is_quoted = accept(quote);
    while (!is_quoted && !at_cell_end()) cell += take();
    while (is_quoted) {
      if (rest_.empty())
        fail(kInvalidArgument,
             "the quote of {} is never closed; for cells of several lines, set multiLine",
             excerpt(start));
      if (rest_.starts_with(escape + quote) ||
          (escape != quote && rest_.starts_with(escape + escape))) {
        rest_.remove_prefix(escape.size());
      } else if (accept(quote)) {
        break;
      }
      cell += take();
    }
    if (!at_cell_end())
      fail(kInvalidArgument,
           "{} has a quote inside its quotes; if such quotes are doubled, set escape to the quote",
           excerpt(start));
    return cell == r_.text(4) || (cell.empty() && !is_quoted) ? Value() : cell;
  }

  const Row& r_;
  std::string_view rest_;
};

}  // namespace

Functions csv_functions() {
  return {{"files:cells", "string, string, string, string, string", "array<array<string>>",
           [](const Row& r) {
             if (r.text(1).empty() || r.text(2).size() > 1 || r.text(3).size() != 1)
               fail(kInvalidArgument,
                    "sep cannot be empty, and quote and escape are one character");
             return Cells(r).rows();
           }}};
}

}  // namespace nunatak::spark
