// Rows in aligned columns, for people.
#include <numeric>

#include "apps/cli/output/output.h"
#include "apps/cli/terminal.h"
#include "kernel/base/text.h"
#include "kernel/types/value_text.h"
#include "kernel/types/values.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"

namespace nunatak::cli {
namespace {

using Line = std::vector<std::string>;

constexpr size_t kMeasuredRows = 1000;
constexpr size_t kMeasuredBytes = 1 << 20;
constexpr std::string_view kGap = "  ";
constexpr size_t kMinCutWidth = 16;
constexpr size_t kMaxPadding = 200;  // So that one long value does not pad every line.

// A number or a time that is cut short would read as another.
bool may_cut(const Type& type) { return !is_stored_as_number(type); }

std::string cell_text(const Type& type, const Value& value) {
  if (value.is_null()) return "NULL";
  std::string text = format_value(type, value);
  if (is_timestamp(type)) text[text.find('T')] = ' ';
  const bool is_plain = std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
  return is_plain ? text : printable(text);
}

std::string cut_to(std::string_view text, size_t width) {
  std::string kept;
  for (size_t used = 1; !text.empty();) {
    const std::string_view letter = first_code_points(text, 1);
    used += display_width(letter);
    if (used > width) break;
    kept += letter;
    text.remove_prefix(letter.size());
  }
  return kept + "…";
}

class TablePrinter {
 public:
  explicit TablePrinter(Fields fields) : fields_(std::move(fields)) {}

  void add(const Batch& batch) {
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      Line& line = waiting_.emplace_back();
      line.reserve(fields_.size());
      for (const ArrayPtr& column : batch->columns()) {
        line.push_back(cell_text(fields_[line.size()].type, value_at(*column, row)));
        waiting_bytes_ += line.back().size();
      }
      if (waiting_.size() == kMeasuredRows || waiting_bytes_ > kMeasuredBytes) flush();
    }
  }

  void flush() {
    std::string out;
    if (widths_.empty()) start(out);
    for (const Line& line : waiting_) append(out, line);
    waiting_.clear();
    waiting_bytes_ = 0;
    write_output(out);
  }

 private:
  void start(std::string& out) {
    Line names;
    for (const Field& field : fields_) {
      names.push_back(printable(field.name));
      size_t width = display_width(names.back());
      for (const Line& line : waiting_)
        width = std::max(width, display_width(line[widths_.size()]));
      widths_.push_back(std::min(width, kMaxPadding));
    }
    limits_.assign(fields_.size(), SIZE_MAX);
    if (const auto room = output_columns()) fit(*room, names);
    Line rules;
    for (const size_t width : widths_) rules.emplace_back(width, '-');
    append(out, names);
    append(out, rules);
  }

  // Narrows the widest text until a line fits. If it never would, nothing is cut.
  void fit(size_t room, const Line& names) {
    std::vector<size_t> narrowed = widths_;
    size_t total = std::accumulate(widths_.begin(), widths_.end(), kGap.size() * widths_.size());
    for (; total > room + kGap.size(); --total) {
      size_t* widest = nullptr;
      for (size_t i = 0; i < narrowed.size(); ++i) {
        const size_t least = std::max(kMinCutWidth, display_width(names[i]));
        if (!may_cut(fields_[i].type) || narrowed[i] <= least) continue;
        if (widest == nullptr || narrowed[i] > *widest) widest = &narrowed[i];
      }
      if (widest == nullptr) return;
      --*widest;
    }
    for (size_t i = 0; i < narrowed.size(); ++i) {
      if (narrowed[i] < widths_[i]) limits_[i] = narrowed[i];
    }
    widths_ = std::move(narrowed);
  }

  void append(std::string& out, const Line& line) const {
    size_t owed = 0;  // Spaces are written only before text, so that no line ends in them.
    for (size_t i = 0; i < line.size(); ++i) {
      std::string cut;
      if (display_width(line[i]) > limits_[i]) cut = cut_to(line[i], limits_[i]);
      const std::string& text = cut.empty() ? line[i] : cut;
      const size_t padding = widths_[i] - std::min(widths_[i], display_width(text));
      const bool to_right = is_number(fields_[i].type);
      if (to_right) owed += padding;
      if (!text.empty()) out.append(std::exchange(owed, 0), ' ') += text;
      owed += kGap.size() + (to_right ? 0 : padding);
    }
    out += '\n';
  }

  Fields fields_;
  std::vector<Line> waiting_;
  size_t waiting_bytes_ = 0;
  std::vector<size_t> widths_;
  std::vector<size_t> limits_;
};

}  // namespace

void print_table(const Rows& rows) {
  TablePrinter printer(from_arrow(*rows.schema));
  while (const Batch batch = rows.next()) printer.add(batch);
  printer.flush();
}

}  // namespace nunatak::cli
