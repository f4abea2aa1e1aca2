#include "rows/load/sources/formats.h"

#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "rows/load/sources/source_bytes.h"
#include "rows/load/sources/workbook.h"

namespace nunatak {
namespace {

using namespace std::string_view_literals;
using enum SourceFormat;

// The first name of each is the one that we show.
constexpr std::pair<std::string_view, SourceFormat> kNames[] = {
    {"csv", kCsv},       {"tsv", kCsv},       {"psv", kCsv},      {"tab", kCsv},
    {"json", kJson},     {"jsonl", kJson},    {"ndjson", kJson},  {"parquet", kParquet},
    {"pq", kParquet},    {"parq", kParquet},  {"orc", kOrc},      {"avro", kAvro},
    {"arrow", kArrow},   {"feather", kArrow}, {"arrows", kArrow}, {"ipc", kArrow},
    {"xlsx", kWorkbook}, {"xlsm", kWorkbook},
};

constexpr std::pair<std::string_view, std::string_view> kLackedFormats[] = {
    {"\xD0\xCF\x11\xE0", "an Excel workbook in the old .xls format, or with a password"},
    {"PARE\x15", "encrypted Parquet"},
    {"SQLite format 3", "a SQLite database"},
    {"%PDF-", "PDF"},
    {"<?xml", "XML"},
    {"<!DOCTYPE", "HTML"},
    {"\xFD\x37zXZ", "compressed with xz"},
    {"\x04\x22\x4D\x18", "compressed with LZ4"},
};

std::optional<SourceFormat> format_by_magic(const std::string& name, std::string_view start) {
  const auto refuse = [&](std::string_view what) {
    fail(kUnsupported,
         "{} is {}; only CSV, JSON, .xlsx, Parquet, ORC, Avro and Arrow can be loaded", name, what);
  };
  for (const auto& [magic, what] : kLackedFormats) {
    if (start.starts_with(magic)) refuse(what);
  }
  if (start.starts_with("PK\x03\x04")) return kWorkbook;
  if (start.starts_with("Obj\x01")) return kAvro;
  if (start.starts_with("ARROW1\0"sv) || start.starts_with("\xFF\xFF\xFF\xFF")) return kArrow;
  // A CSV header may begin with these letters too.
  if (start.find('\0') == start.npos) return std::nullopt;
  if (start.find("ustar"sv) == 257) refuse("a tar archive");
  if (start.starts_with("FEA1")) refuse("Feather version 1");
  if (start.starts_with("ORC")) return kOrc;
  return start.starts_with("PAR1") ? std::optional(kParquet) : std::nullopt;
}

SourceFormat text_format_of(std::string start) {
  std::erase_if(start, [](char c) { return c <= ' ' || (c & 0x80) != 0; });  // In any encoding.
  const bool is_json = start.starts_with('{') || start.starts_with("[{") || start == "[]";
  return is_json ? kJson : kCsv;
}

std::shared_ptr<InputFile> fetch(const Reading& reading, const Source& source) {
  std::shared_ptr<InputFile> file =
      source.pipe ? source.pipe : reading.context.io->open_expecting(source.path(), source.size);
  // Else the record would vouch for rows other than those that were loaded.
  if (file->size() != source.size && reading.options.once) {
    fail(kIo, "{} changed while it was being loaded", source.name);
  }
  if (reading.on_read) file = with_progress(std::move(file), reading.on_read);
  return file->size() <= reading.small_bytes ? held_in_memory(*file) : file;
}

// As CSV, so that titles, headers and types are found as in the sheet's export.
std::shared_ptr<OpenSource> open_sheet(const Reading& reading, const Source& source,
                                       const InputFile& file, Dialect* dialect) {
  struct AsCsv {
    LoadOptions options;
    std::optional<Reading> reading;
  };
  const auto own = std::make_shared<AsCsv>(reading.options);
  const bool has_commas = own->options.decimal_mark == ',';
  own->options.delimiter = has_commas ? ';' : ',';
  own->options.quote = '"';
  own->options.escape = 0;
  own->options.row_names = false;
  own->reading.emplace(reading.context, own->options, reading.notes, reading.target,
                       reading.on_read, reading.is_guessing, reading.chunk_bytes,
                       reading.small_bytes,
                       /*quotes_mean_text=*/own->options.decimal_mark == 0);
  const Sheet sheet = at_place(
      source.name, [&] { return read_sheet(file, own->options, *reading.context.runtime); });
  if (dialect != nullptr) dialect->emplace_back("sheet", sheet.name);
  if (reading.options.sheet.empty() && !sheet.others.empty()) {
    reading.notes.warn("sheets",
                       str("{}: only the sheet {} is loaded; `sheet` takes one of the others: {}",
                           source.name, excerpt(sheet.name), printable(join(sheet.others, ", "))));
  }
  Memo none;
  return open_text({own, &*own->reading}, source, sheet.csv, kCsv, "", none);
}

}  // namespace

std::optional<SourceFormat> format_named(std::string_view name) {
  for (const auto& [known, format] : kNames) {
    if (equals_ignoring_case(name, known)) return format;
  }
  return std::nullopt;
}

std::string extension_of(std::string_view path) {
  std::string name = to_lower(file_name_of(path));
  for (const std::string_view compressed : {".gz", ".gzip", ".zst", ".zstd", ".bz2"}) {
    if (name.ends_with(compressed)) name.resize(name.size() - compressed.size());
  }
  const size_t dot = name.rfind('.');
  return dot == name.npos ? "" : name.substr(dot + 1);
}

std::shared_ptr<OpenSource> open_source(const Reading& reading, const Source& source, Memo& memo,
                                        Dialect* dialect) {
  const LoadOptions& options = reading.options;
  if (options.reader) {
    if (reading.on_read) reading.on_read(source.size);
    return open_typed(reading, source, at_place(source.name, [&] {
                        return import_stream(options.reader(source.path()));
                      }));
  }
  std::shared_ptr<InputFile> file = fetch(reading, source);
  std::string start(512, 0);
  start.resize(open_bytes(file)(start.data(), start.size()));
  if (start.empty()) return nullptr;

  std::optional<SourceFormat> format = format_by_magic(source.name, start);
  if (!options.format.empty()) format = format_named(options.format);
  if (!format) format = format_named(extension_of(source.name));
  if (!format) format = text_format_of(start);
  if (dialect != nullptr) {
    const auto* named =
        std::ranges::find_if(kNames, [&](auto one) { return one.second == format; });
    dialect->emplace_back("format", named->first);
    if (!compression_of(*file).empty()) dialect->emplace_back("compression", compression_of(*file));
  }
  if (format == kCsv || format == kJson) {
    const std::string marked = marked_encoding_of(start);
    // The pass's reading outlives its sources.
    return open_text({std::shared_ptr<void>(), &reading}, source, std::move(file), *format,
                     marked.empty() ? options.encoding : marked, memo);
  }
  if (!compression_of(*file).empty()) {
    file = spool_bytes(source.name, open_bytes(file, reading.context.runtime.get()));
  }
  if (format == kWorkbook) return open_sheet(reading, source, *file, dialect);
  return open_typed(reading, source, at_place(source.name, [&] {
                      return read_typed_file(reading, std::move(file), *format);
                    }));
}

}  // namespace nunatak
