#include "rows/load/text/csv_layout.h"

#include "kernel/base/limits.h"
#include "kernel/base/text.h"
#include "rows/arrow/arrow_types.h"
#include "rows/load/columns.h"

namespace nunatak {

CsvLayout::CsvLayout(const CsvHeader& header, bool has_header)
    : syntax(header.syntax), space_follows_delimiter(header.space_follows_delimiter) {
  if (header.cells.size() > kMaxLoadedColumns) {
    fail(kInvalidArgument, "it is past the limit of {} columns", kMaxLoadedColumns);
  }
  for (std::string name : header.cells) {
    while (name.ends_with("\u00A0")) name.resize(name.size() - 2);
    if (has_header && (!is_utf8(name) || name.find('\0') != name.npos)) {
      fail(kInvalidArgument, "the column name {} is not UTF-8 text; `encoding` names its encoding",
           excerpt(name));
    }
    if (has_header && name.empty()) unnamed.insert(names.size());
    named.push_back(names.size());
    names.push_back(has_header ? name : "");
  }
  if (has_header && names.size() - unnamed.size() > 1) cells = header.cells;
  make_names_distinct(names);
  if (header.cells_added <= 0) return;
  names.back().clear();
  named.pop_back();
}

bool CsvLayout::is_whole_header(const Cell* row) const {
  for (size_t i = 0; i < cells.size(); ++i) {
    std::string_view cell = row[i].text();
    if (i == 0 && cell.starts_with("\uFEFF")) cell.remove_prefix(3);
    if (trim(cell) != trim(cells[i])) return false;
  }
  return true;
}

void CsvLayout::bind(const Reading& reading, const Fields& target,
                     const std::set<std::string>& filled) {
  if (!reading.options.has_header) {
    std::vector<std::string> columns = names_of(target);
    if (columns.size() != names.size()) {
      std::erase_if(columns, [&](const std::string& name) { return filled.contains(name); });
    }
    const bool may_add = reading.is_guessing && columns.size() < names.size();
    if (columns.size() != names.size() && !may_add) {
      fail(kInvalidArgument, "the row has {} fields, but the table has {} columns", names.size(),
           columns.size());
    }
    std::ranges::copy(columns, names.begin());
  }
  if (reading.is_guessing) return;
  std::erase_if(named, [&](size_t index) {
    const bool is_left_out =
        unnamed.contains(index) && match_column(target, names[index]) == nullptr;
    if (is_left_out) names[index].clear();
    return is_left_out;
  });
  for (const size_t index : named) {
    const Field* field = match_column(target, names[index]);
    if (field == nullptr) fail(kInvalidArgument, "{}", no_such_column(target, names[index]));
    fields.push_back(*field);
  }
  schema = to_arrow(fields);
  projection = Projection::by_name(*schema, reading.target->fields);
}

}  // namespace nunatak
