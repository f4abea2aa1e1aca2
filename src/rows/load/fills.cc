#include "rows/load/fills.h"

#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "rows/load/columns.h"
#include "rows/load/text/cell_values.h"

namespace nunatak {
namespace {

using Captures = std::vector<std::pair<std::string, std::string>>;

// Text with {column} and *, each of which takes as little as it can.
class Pattern {
 public:
  // A wildcard stops at `barrier`, unless that is 0.
  Pattern(std::string_view pattern, char barrier) : barrier_(barrier) {
    for (std::string_view rest = pattern; !rest.empty();) {
      const size_t length = rest[0] == '*'   ? 1
                            : rest[0] == '{' ? rest.find('}') + 1
                                             : std::min(rest.find_first_of("*{"), rest.size());
      if (length == 0 || rest.starts_with("{}")) {
        fail(kInvalidArgument, "the pattern {} has a brace without a column", excerpt(pattern));
      }
      parts_.push_back(rest.substr(0, length));
      rest.remove_prefix(length);
    }
  }

  std::optional<Captures> match(std::string_view text) {
    failed_.clear();
    Captures captures;
    return match_from(0, text, captures) ? std::optional(captures) : std::nullopt;
  }

 private:
  bool match_from(size_t index, std::string_view text, Captures& captures) {
    if (index == parts_.size()) return text.empty();
    const std::string_view part = parts_[index];
    if (part[0] != '*' && part[0] != '{') {
      return text.starts_with(part) && match_from(index + 1, text.substr(part.size()), captures);
    }
    if (!failed_.emplace(index, text.size()).second) return false;
    const size_t most = std::min(text.find(barrier_), text.size());
    for (size_t length = part[0] == '{' ? 1 : 0; length <= most; ++length) {
      if (!match_from(index + 1, text.substr(length), captures)) continue;
      if (part[0] == '{') {
        captures.emplace(captures.begin(), part.substr(1, part.size() - 2), text.substr(0, length));
      }
      return true;
    }
    return false;
  }

  char barrier_;
  std::vector<std::string_view> parts_;
  std::set<std::pair<size_t, size_t>> failed_;
};

// The pattern matches the end of the path. A lone {column} takes all of it.
std::optional<Captures> match_path(std::string_view pattern, std::string_view path) {
  if (pattern.starts_with('{') && pattern.find('}') == pattern.size() - 1) {
    return Pattern(pattern, 0).match(path);
  }
  size_t start = path.size();
  for (auto parts = std::ranges::count(pattern, '/') + 1; parts > 0 && start != path.npos;
       --parts) {
    start = start == 0 ? path.npos : path.rfind('/', start - 1);
  }
  return Pattern(pattern, '/').match(path.substr(start + 1));
}

// A spreadsheet pads such a line with separators, and may quote it.
std::optional<Captures> match_line(std::string_view pattern,
                                   const std::vector<std::string>& lines) {
  constexpr size_t kLongestLine = 4096;
  for (const std::string& given : lines) {
    if (given.size() > kLongestLine) continue;
    std::string_view line = given;
    line = trim(line.substr(0, line.find_last_not_of(",;| \t") + 1));
    if (line.size() > 1 && line[0] == '"' && line.find('"', 1) == line.size() - 1) {
      line = line.substr(1, line.size() - 2);
    }
    if (auto captures = Pattern(pattern, 0).match(line)) return captures;
  }
  return std::nullopt;
}

// As Hive escapes a folder's name. Other tools leave a % as it is.
std::string unescaped(std::string_view text) {
  std::string out;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = text[i] == '%' ? from_hex(text.substr(i + 1, 2)) : std::nullopt;
    const bool is_escape = byte && byte->size() == 1;
    out += is_escape ? (*byte)[0] : text[i];
    if (is_escape) i += 2;
  }
  return out;
}

}  // namespace

void check_fill_pattern(std::string_view pattern) {
  Pattern(pattern, 0).match("");
  if (pattern.find('{') != pattern.npos) return;
  fail(kInvalidArgument,
       "the pattern {} fills no column; name one in braces, as in 'sales-{{day}}.csv'",
       excerpt(pattern));
}

Fills::Fills(const Reading& reading, const Source& source,
             const std::vector<std::string>& lines_above)
    : reading_(reading) {
  const auto add = [&](std::optional<Captures> captures, std::string_view what,
                       const std::string& pattern) {
    if (!captures) {
      fail(kInvalidArgument, "{}: {} the pattern {}", source.name, what, excerpt(pattern));
    }
    for (auto& [column, text] : *captures) fills_.push_back({column, std::string(trim(text))});
  };
  for (const std::string& pattern : reading.options.from_path) {
    add(match_path(pattern, source.key), "its path does not match", pattern);
  }
  for (const std::string& pattern : reading.options.from_line) {
    add(match_line(pattern, lines_above), "no line above its header matches", pattern);
  }
  add_folders(source.name);
  if (reading.target == nullptr || fills_.empty()) return;
  fields_ = reading.target->fields;
  for (const Fill& fill : fills_) bind(fill, source.name);
}

void Fills::add_folders(std::string_view path) {
  if (path.find('=') == path.npos) return;
  for (const std::string& folder : split(parent_of(path), '/')) {
    const size_t sign = folder.find('=');
    if (sign == 0 || sign == folder.npos) continue;
    Fill fill{unescaped(folder.substr(0, sign)), unescaped(folder.substr(sign + 1)), true};
    if (fill.text == "__HIVE_DEFAULT_PARTITION__") fill.text.clear();
    const auto earlier = std::ranges::find(fills_, fill.column, &Fill::column);
    if (earlier == fills_.end()) {
      fills_.push_back(std::move(fill));
    } else if (earlier->is_of_folder) {
      *earlier = std::move(fill);
    }
  }
}

void Fills::bind(const Fill& fill, const std::string& file) {
  const Target& target = *reading_.target;
  const Field* found = match_column(fields_, fill.column);
  if (found == nullptr && reading_.is_guessing) return;
  if (found == nullptr && fill.is_of_folder && !target.is_guess && !target.may_widen) {
    return reading_.notes.warn(
        "folder " + fill.column,
        str("{}: the table has no column for the folder {}; `evolve` adds it", file,
            excerpt(fill.column + "=" + fill.text)));
  }
  if (found == nullptr)
    fail(kInvalidArgument, "{}: {}", file, no_such_column(fields_, fill.column));
  Field& field = fields_[found - fields_.data()];
  names_.insert(field.name);
  if (reading_.is_guessing) return;
  try {
    if (!is_utf8(fill.text)) fail(kInvalidArgument, "{} is not UTF-8", excerpt(fill.text));
    // Writers pad a folder's number, as in month=01, so that names sort.
    LoadOptions options = reading_.options;
    options.padded_numbers |= fill.is_of_folder && !target.is_guess;
    FileSpelling spelling(options);
    ColumnSpelling column(spelling, field.name);
    field.write_default =
        fill.text.empty() ? Value() : value_from_text(field, fill.text, target.is_guess, column);
  } catch (const Error& error) {
    fail(kInvalidArgument, "{}, column {}: {}", file, excerpt(field.name), error.what());
  }
}

void Fills::observe(TypeGuess& rows) const {
  for (const Fill& fill : fills_) {
    if (rows.has_member_like(fill.column)) continue;
    FileSpelling spelling(reading_.options);
    ColumnSpelling column(spelling, fill.column);
    rows.member(fill.column, 0).observe(fill.text, Written::kBare, column);
  }
}

}  // namespace nunatak
