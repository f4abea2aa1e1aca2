#include "rows/load/sources/workbook.h"

#include "kernel/base/error.h"
#include "kernel/base/lexer.h"
#include "kernel/base/limits.h"
#include "kernel/base/text.h"
#include "kernel/crypto/scratch_file.h"
#include "kernel/io/path.h"
#include "rows/load/infer/spelling.h"
#include "rows/load/sources/cell_formats.h"
#include "rows/load/sources/source_bytes.h"
#include "rows/load/sources/zipped_xml.h"

namespace nunatak {
namespace {

constexpr size_t kMaxRows = 1 << 20;  // Excel's own limit.

// XML cannot hold every character, so some are written as _x000D_.
std::string unescaped(std::string_view text) {
  std::string out;
  for (size_t at = 0; (at = text.find("_x")) != text.npos;) {
    const auto bytes = text.substr(at).size() > 6 && text[at + 6] == '_'
                           ? from_hex(text.substr(at + 2, 4))
                           : std::nullopt;
    const bool is_escape = bytes && (*bytes)[0] == 0;
    out += text.substr(0, is_escape ? at : at + 2);
    if (is_escape) append_code_point(out, static_cast<uint8_t>((*bytes)[1]));
    text.remove_prefix(at + (is_escape ? 7 : 2));
  }
  return out += text;
}

// Joins the runs of a string, and leaves out its phonetic guide.
struct RichText {
  void on_start(std::string_view name) { is_phonetic |= name == "rPh"; }

  void on_end(std::string_view name, const std::string& run) {
    if (name == "t" && !is_phonetic) text += run;
    is_phonetic &= name != "rPh";
  }

  std::string take() { return unescaped(std::exchange(text, {})); }

  std::string text;
  bool is_phonetic = false;
};

class Workbook {
 public:
  struct Entry {
    std::string name;
    std::string part;
    bool is_hidden;
  };

  explicit Workbook(const InputFile& file) : parts_(file) {
    std::string main;
    for (const auto& [id, link] : links_of("")) {
      if (link.kind == "officeDocument") main = link.part;
    }
    if (!main.ends_with(".xml")) fail(kUnsupported, "it is a ZIP archive, and no .xlsx workbook");
    const auto links = links_of(main);
    parts_.read(main, {[&](const XmlElement& tag) {
                  if (tag.name == "workbookPr")
                    counts_from_1904 |= tag["date1904"] == "1" || tag["date1904"] == "true";
                  is_uncomputed |= tag.name == "calcPr" && tag["fullCalcOnLoad"] == "1";
                  const auto link = tag.name == "sheet" ? links.find(tag["id"]) : links.end();
                  if (link != links.end() && link->second.kind == "worksheet")
                    sheets.emplace_back(unescaped(tag["name"]), link->second.part,
                                        tag["state"].ends_with("idden"));
                }});
    if (sheets.empty())
      fail(kUnsupported, "it is a ZIP archive with no sheet of an .xlsx workbook");
    for (const auto& [id, link] : links) {
      if (link.kind == "sharedStrings") read_strings(link.part);
      if (link.kind == "styles") read_formats(link.part);
    }
  }

  const ZippedXml& parts() const { return parts_; }

  std::vector<Entry> sheets;
  std::vector<std::string> strings;
  std::vector<CellFormat> formats;  // By a cell's style.
  bool counts_from_1904 = false;
  bool is_uncomputed = false;

 private:
  struct Link {
    std::string kind;
    std::string part;
  };

  std::map<std::string, Link, std::less<>> links_of(const std::string& part) const {
    const std::string folder = part.substr(0, part.rfind('/') + 1);
    std::map<std::string, Link, std::less<>> links;
    parts_.read(str("{}_rels/{}.rels", folder, part.substr(folder.size())),
                {[&](const XmlElement& tag) {
                  if (tag.name != "Relationship") return;
                  const std::string target(tag["Target"]);
                  links[std::string(tag["Id"])] = {
                      std::string(file_name_of(tag["Type"])),
                      target.starts_with('/') ? target.substr(1) : folder + target};
                }});
    return links;
  }

  void read_strings(const std::string& part) {
    RichText rich;
    size_t bytes = 0;
    parts_.read(part, {[&](const XmlElement& tag) { rich.on_start(tag.name); },
                       [&](std::string_view name, const std::string& text) {
                         rich.on_end(name, text);
                         bytes += text.size() + (name == "si" ? sizeof(std::string) : 0);
                         if (bytes > kMaxWorkbookStringBytes)
                           fail(kCorrupt, "its strings are past the limit of {} MiB",
                                kMaxWorkbookStringBytes >> 20);
                         if (name == "si") strings.push_back(rich.take());
                       }});
  }

  void read_formats(const std::string& part) {
    constexpr size_t kMaxStyles = 1 << 20;
    std::map<int, CellFormat> custom;
    std::string section;
    parts_.read(part,
                {[&](const XmlElement& tag) {
                   if (tag.name == "numFmts" || tag.name == "cellXfs") section = tag.name;
                   const int id = parse_number<int>(tag["numFmtId"]).value_or(0);
                   if (section == "numFmts" && tag.name == "numFmt")
                     custom[id] = CellFormat::of_code(tag["formatCode"]);
                   if (section == "cellXfs" && tag.name == "xf")
                     formats.push_back(custom.contains(id) ? custom[id] : CellFormat::built_in(id));
                   if (formats.size() + custom.size() > kMaxStyles)
                     fail(kCorrupt, "it is past the limit of {} styles", kMaxStyles);
                 },
                 [&](std::string_view name, const std::string&) {
                   if (name == section) section.clear();
                 }});
  }

  ZippedXml parts_;
};

// A sheet leaves out its empty cells, so its width is known only at its end.
class CsvRows {
 public:
  explicit CsvRows(char delimiter) : delimiter_(delimiter) {}

  void add(size_t row, size_t column, const std::string& text, bool needs_quotes) {
    if (row + 1 < rows_.size() || (row + 1 == rows_.size() && column < rows_.back().width))
      fail(kCorrupt, "its cells are out of order");
    if (row + 1 > rows_.size()) flush();
    rows_.resize(row + 1);
    line_.append(column - (std::max<size_t>(rows_.back().width, 1) - 1), delimiter_);
    line_ +=
        needs_quotes || text.find_first_of(std::string{delimiter_, '"', '\r', '\n'}) != text.npos
            ? in_quotes(text, '"')
            : text;
    if (line_.size() > kMaxTextRowBytes)
      fail(kCorrupt, "the row is past the limit of {} MiB", kMaxTextRowBytes >> 20);
    rows_.back() = {line_.size(), column + 1};
    width_ = std::max(width_, column + 1);
  }

  std::shared_ptr<InputFile> finish(const std::string& name) {
    flush();
    unpadded_.write_at(size_, waiting_);
    std::string ready;
    size_t next = 0;
    int64_t offset = 0;
    return spool_bytes(name, [&](char* out, size_t wanted) {
      size_t end = next;
      size_t bytes = 0;
      for (; end < rows_.size() && ready.size() + bytes + (end - next) * width_ < wanted; ++end)
        bytes += rows_[end].bytes;
      std::string lines(bytes, '\0');
      unpadded_.read_at(std::exchange(offset, offset + bytes), std::ssize(lines), lines.data());
      for (size_t at = 0; next < end; at += rows_[next++].bytes) {
        ready.append(lines, at, rows_[next].bytes);
        ready.append(rows_[next].width > 0 ? width_ - rows_[next].width : 0, delimiter_) += '\n';
      }
      const size_t count = ready.copy(out, wanted);
      ready.erase(0, count);
      return count;
    });
  }

 private:
  struct Row {
    size_t bytes = 0;
    size_t width = 0;
  };

  void flush() {
    waiting_ += std::exchange(line_, {});
    if (waiting_.size() < 1 << 20) return;
    unpadded_.write_at(size_, waiting_);
    size_ += std::ssize(std::exchange(waiting_, {}));
  }

  char delimiter_;
  ScratchFile unpadded_;
  int64_t size_ = 0;
  std::string waiting_;
  std::string line_;
  std::vector<Row> rows_;
  size_t width_ = 0;
};

class SheetReader {
 public:
  SheetReader(const Workbook& book, const LoadOptions& options, const Runtime& runtime)
      : rows(options.delimiter), book_(book), options_(options), runtime_(runtime) {}

  void on_start(const XmlElement& tag) {
    rich_.on_start(tag.name);
    if (tag.name == "row") {
      runtime_.check_interrupt();
      row_ = parse_number<size_t>(tag["r"]).value_or(row_ + 1);
      column_ = 0;
      if (row_ - 1 >= kMaxRows) fail(kCorrupt, "it is past the limit of {} rows", kMaxRows);
    } else if (tag.name == "c") {
      cell_ = {std::string(tag["r"]), std::string(tag["t"]),
               parse_number<size_t>(tag["s"]).value_or(0)};
      size_t named = 0;
      for (const char c : cell_.place.substr(0, 3))
        named = is_letter(c) ? named * 26 + (c & 31) : named;
      column_ = named > 0 ? named : column_ + 1;
    } else if (tag.name == "f") {
      cell_.has_formula = true;
    }
  }

  void on_end(std::string_view name, const std::string& text) {
    rich_.on_end(name, text);
    if (name == "v") cell_.value = text;
    if (name != "c") return;
    try {
      const std::string value = text_of_cell();
      if (value.empty() || row_ == 0) return;
      if (column_ > kMaxLoadedColumns)
        fail(kInvalidArgument, "it is past the limit of {} columns", kMaxLoadedColumns);
      const bool is_text = cell_.type == "s" || cell_.type == "str" || cell_.type == "inlineStr";
      const bool looks_otherwise = (value[0] == ' ' && !options_.trim) ||
                                   ((parse_number<double>(value) || spell_number(value)) &&
                                    std::ranges::count(options_.null_texts, value) == 0);
      rows.add(row_ - 1, column_ - 1, value, is_text && looks_otherwise);
    } catch (const Error&) {
      rethrow_at(cell_.place.empty() ? str("row {}", row_) : "cell " + printable(cell_.place));
    }
  }

  CsvRows rows;

 private:
  struct Cell {
    std::string place;
    std::string type;
    size_t style = 0;
    std::string value;
    bool has_formula = false;
  };

  std::string text_of_cell() {
    if (cell_.type == "inlineStr") return rich_.take();
    if (cell_.type == "str") return unescaped(cell_.value);
    // XlsxWriter stores a 0, and asks whoever opens the workbook to compute.
    if (cell_.has_formula && (cell_.value.empty() || (cell_.value == "0" && book_.is_uncomputed)))
      fail(kInvalidArgument,
           "its formula has no stored result; open the workbook in a spreadsheet, and save it");
    if (cell_.value.empty() || cell_.type == "e" || cell_.type == "d") return cell_.value;
    if (cell_.type == "b") return cell_.value == "0" || cell_.value == "false" ? "false" : "true";
    if (cell_.type == "s") {
      const size_t index = parse_number<size_t>(cell_.value).value_or(SIZE_MAX);
      if (index >= book_.strings.size()) fail(kCorrupt, "the workbook lacks its string");
      return book_.strings[index];
    }
    const auto number = parse_number<double>(trim(cell_.value));
    if (!number) fail(kCorrupt, "{} is not a number", excerpt(cell_.value));
    // Other programs than Excel write whole numbers with more digits than a double has.
    if (std::abs(*number) >= 1e15 && cell_.value.find_first_of(".eE") == cell_.value.npos)
      return cell_.value;
    const CellFormat format =
        cell_.style < book_.formats.size() ? book_.formats[cell_.style] : CellFormat();
    std::string text = format.text_of(*number, book_.counts_from_1904);
    if (options_.decimal_mark == ',' && parse_number<double>(text))
      std::ranges::replace(text, '.', ',');
    return text;
  }

  const Workbook& book_;
  const LoadOptions& options_;
  const Runtime& runtime_;
  RichText rich_;
  Cell cell_;
  size_t row_ = 0;  // These two count from 1.
  size_t column_ = 0;
};

}  // namespace

Sheet read_sheet(const InputFile& file, const LoadOptions& options, const Runtime& runtime) {
  const std::string& name = options.sheet;
  const Workbook book(file);
  const auto chosen = std::ranges::find_if(book.sheets, [&](const Workbook::Entry& one) {
    return name.empty() ? !one.is_hidden : equals_ignoring_case(one.name, name);
  });
  Sheet sheet;
  for (auto one = book.sheets.begin(); one != book.sheets.end(); ++one) {
    if (one != chosen && (!one->is_hidden || chosen == book.sheets.end()))
      sheet.others.push_back(one->name);
  }
  if (chosen == book.sheets.end())
    fail(kInvalidArgument, "it has no sheet {}; `sheet` takes one of {}", excerpt(name),
         printable(join(sheet.others, ", ")));
  sheet.name = chosen->name;
  SheetReader reader(book, options, runtime);
  at_place("sheet " + excerpt(sheet.name), [&] {
    const XmlVisitor visitor{std::bind_front(&SheetReader::on_start, &reader),
                             std::bind_front(&SheetReader::on_end, &reader)};
    if (!book.parts().read(chosen->part, visitor)) fail(kCorrupt, "the workbook lacks it");
  });
  sheet.csv = reader.rows.finish(file.path());
  return sheet;
}

}  // namespace nunatak
