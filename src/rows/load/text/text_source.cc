// What CSV and JSON files share: encodings, the lines around the rows, and filled columns.

#include "kernel/base/text.h"
#include "rows/load/columns.h"
#include "rows/load/fills.h"
#include "rows/load/sources/formats.h"
#include "rows/load/text/text_format.h"

namespace nunatak {
namespace {

using Fate = BadRows::Fate;

class TextSource : public OpenSource, public std::enable_shared_from_this<TextSource> {
 public:
  TextSource(std::shared_ptr<const Reading> reading, const std::string& name,
             std::shared_ptr<InputFile> file, std::string encoding)
      : owner_(std::move(reading)),
        reading_(*owner_),
        options_(reading_.options),
        file_(std::move(file)),
        encoding_(std::move(encoding)),
        origin_{name, [this] { return open(); }, reading_.context.runtime->memory},
        reader_(origin_, reading_.chunk_bytes, options_.skip_trailer, reading_.keeps_bad_rows()) {}

  // False if the file is blank.
  bool read_top(const Source& source, SourceFormat format, Memo& memo) {
    std::vector<std::string> above = skip_lines();
    const TextHead head{origin_.name, reader_.head(), reader_.line()};
    // As in UTF-16 without its mark, which would pass for UTF-8.
    if (head.text.substr(0, 4).find('\0') != head.text.npos) refuse_encoding(head.line);
    TextTop top;
    format_ = format == SourceFormat::kCsv ? make_csv(reading_, head, memo, top)
                                           : make_json(reading_, head, top);
    if (!format_) {
      if (reader_.is_all_in_head()) return false;
      fail(kInvalidArgument, "{} has no row in its first {}; `skip_lines=N` skips lines",
           origin_.name, counted(count_line_ends(head.text), "line"));
    }
    std::string_view lines = head.text.substr(0, top.bytes);
    for (int64_t line = head.line; !lines.empty(); ++line) {
      if (!is_utf8(take_line(lines))) refuse_encoding(line);
    }
    reader_.skip(top.bytes);
    body_offset_ = reader_.offset();
    std::ranges::move(top.above, std::back_inserter(above));
    lines_above_ = above.size();

    fills_.emplace(reading_, source, above);
    if (reading_.target != nullptr) format_->bind(fills_->fields(), fills_->names());
    spelling_.emplace(options_, top.style, reading_.is_guessing,
                      [this](const VisitText& visit) { return survey_more(visit); });
    if (!reading_.is_guessing && reading_.target->needs_every_column) require_every_column();
    return true;
  }

  Piece next() override {
    auto chunk = next_of(reader_);
    if (!chunk) return {};
    return [self = shared_from_this(), chunk = std::move(*chunk)](PieceOutput& out) mutable {
      self->take(chunk, out);
    };
  }

  void describe(Dialect& dialect) override {
    dialect.emplace_back("encoding", encoding_.empty() ? "UTF-8" : encoding_);
    if (lines_above_ > 0) dialect.emplace_back("skipped", counted(lines_above_, "line"));
    format_->describe(dialect);
    spelling_->describe(dialect);
  }

 private:
  ReadBytes open() const {
    ReadBytes bytes = open_bytes(file_, reading_.context.runtime.get());
    const bool is_utf8 = encoding_.empty() || equals_ignoring_case(encoding_, "utf-8") ||
                         equals_ignoring_case(encoding_, "utf8");
    return is_utf8 ? bytes : decode_bytes(std::move(bytes), encoding_, origin_.name);
  }

  std::vector<std::string> skip_lines() {
    constexpr size_t kMaxKept = 1000;
    std::vector<std::string> lines;
    for (int64_t left = options_.skip_lines.value_or(0); left > 0; --left) {
      const int64_t before = reader_.offset();
      std::string line = reader_.skip_line();
      // Else an overwrite would take the file for one with no rows.
      if (reader_.offset() == before) {
        fail(kInvalidArgument, "{} ends within the {} lines to skip", origin_.name,
             *options_.skip_lines);
      }
      if (lines.size() < kMaxKept) lines.push_back(std::move(line));
    }
    return lines;
  }

  std::optional<TextChunk> next_of(ChunkReader& reader) const {
    return reader.next([this](std::string_view text) { return format_->whole_rows(text); });
  }

  [[noreturn]] void refuse_encoding(int64_t line) const {
    fail(kInvalidArgument, "{}, line {}: it is not UTF-8; `encoding` names the file's encoding",
         origin_.name, line);
  }

  // For a look ahead at the rows, apart from their reading.
  std::optional<TextChunk> next_aside(std::optional<ChunkReader>& reader) const {
    constexpr size_t kSurveyBytes = 256 << 10;
    reading_.context.runtime->check_interrupt();
    if (!reader) {
      reader.emplace(origin_, kSurveyBytes, options_.skip_trailer);
      reader->skip(body_offset_ - reader->offset());
    }
    auto chunk = next_of(*reader);
    if (chunk) chunk->is_utf8 = is_utf8(chunk->view());
    return chunk;
  }

  // Writers of JSON leave out nulls, so a key counts if any row has it.
  void require_every_column() {
    Fields wanted = reading_.target->fields;
    std::erase_if(wanted, [&](const Field& field) { return fills_->names().contains(field.name); });
    TypeGuess seen = TypeGuess::of_rows(&reading_.target->fields);
    std::optional<ChunkReader> reader;
    for (std::string absent; !(absent = seen.first_absent(wanted)).empty();) {
      const auto chunk = next_aside(reader);
      if (!chunk) refuse_absent_column(origin_.name, absent, options_);
      BadRows bad(*chunk, reading_.keeps_bad_rows() ? Fate::kIgnore : Fate::kFail);
      seen.merge(format_->guess(*chunk, bad, *spelling_));
    }
  }

  bool survey_more(const VisitText& visit) {
    const auto chunk = next_aside(surveyor_);
    if (!chunk) return false;
    BadRows bad(*chunk, Fate::kIgnore);
    format_->survey(*chunk, bad, visit);
    return true;
  }

  void take(TextChunk& chunk, PieceOutput& out) {
    // A chunk grows past its size only to hold one row.
    if (chunk.text.size() > 2 * reading_.chunk_bytes)
      out.reserve(format_->bytes_to_parse(chunk.view()), "a long row of " + origin_.name);
    chunk.is_utf8 = is_utf8(chunk.view());
    out.bytes += chunk.text.size();
    BadRows bad(chunk, !reading_.keeps_bad_rows() ? Fate::kFail
                       : reading_.is_guessing     ? Fate::kIgnore
                                                  : Fate::kReject);
    if (reading_.is_guessing) {
      TypeGuess guess = format_->guess(chunk, bad, *spelling_);
      fills_->observe(guess);
      guess.place_doubts(origin_.name);
      out.evidence.text.merge(guess);
    } else {
      format_->parse(chunk, bad, *spelling_, out);
      bad.report(out.rejects);
    }
  }

  std::shared_ptr<const Reading> owner_;
  const Reading& reading_;
  const LoadOptions& options_;
  std::shared_ptr<InputFile> file_;
  std::string encoding_;
  TextOrigin origin_;
  ChunkReader reader_;

  int64_t lines_above_ = 0;
  int64_t body_offset_ = 0;
  std::optional<Fills> fills_;
  std::unique_ptr<TextFormat> format_;
  std::optional<FileSpelling> spelling_;
  std::optional<ChunkReader> surveyor_;
};

}  // namespace

std::shared_ptr<OpenSource> open_text(std::shared_ptr<const Reading> reading, const Source& source,
                                      std::shared_ptr<InputFile> file, SourceFormat format,
                                      std::string encoding, Memo& memo) {
  const auto text = std::make_shared<TextSource>(std::move(reading), source.name, std::move(file),
                                                 std::move(encoding));
  return text->read_top(source, format, memo) ? text : nullptr;
}

}  // namespace nunatak
