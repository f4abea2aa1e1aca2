// What CSV and JSON files share: encodings, the lines around the rows, and filled columns.

#include "base/text.h"
#include "ingest/fills.h"
#include "ingest/formats.h"
#include "ingest/text_format.h"

namespace nunatak {
namespace {

using Fate = BadRows::Fate;

class TextSource : public OpenSource, public std::enable_shared_from_this<TextSource> {
 public:
  TextSource(const Reading& reading, const std::string& name, std::shared_ptr<InputFile> file,
             std::string encoding)
      : reading_(reading),
        options_(reading.options),
        file_(std::move(file)),
        encoding_(std::move(encoding)),
        origin_{name, [this] { return open(); }},
        reader_(origin_, reading.chunk_bytes, options_.skip_trailer, reading.keeps_bad_rows()) {}

  // False if the file is blank.
  bool read_top(const Source& source, SourceFormat format, Memo& memo) {
    is_surely_utf8_ = !encoding_.empty() || reader_.offset() > 0;
    std::vector<std::string> above = skip_lines();
    const TextHead head{origin_.name, reader_.head(), reader_.line()};
    is_surely_utf8_ |= !reader_.is_all_in_head() && has_utf8_letters(head.text);
    TextTop top;
    format_ = format == SourceFormat::kCsv ? make_csv(reading_, head, memo, top)
                                           : make_json(reading_, head, top);
    if (!format_) {
      if (reader_.is_all_in_head()) return false;
      fail(kInvalidArgument, "{} has no row in its first {}; --skip N skips lines", origin_.name,
           counted(count_line_ends(head.text), "line"));
    }
    if (!is_utf8(head.text.substr(0, top.bytes))) note_western();
    reader_.skip(top.bytes);
    body_offset_ = reader_.offset();
    std::ranges::move(top.above, std::back_inserter(above));
    lines_above_ = above.size();

    fills_.emplace(reading_, source, above);
    if (reading_.target != nullptr) format_->bind(fills_->fields(), fills_->names());
    spelling_.emplace(options_, top.habit, reading_.is_guessing,
                      [this](const VisitText& visit) { return survey_more(visit); });
    spelling_->on_surprise = [this](const std::string& message) {
      reading_.notes.warn("spelling", str("{}: {}", origin_.name, message));
    };
    return true;
  }

  Piece next() override {
    auto chunk = next_of(reader_);
    if (!chunk) return {};
    return [self = shared_from_this(), chunk = std::move(*chunk)](Parsed& out) mutable {
      self->take(chunk, out);
    };
  }

  void describe(Dialect& dialect) override {
    dialect.emplace_back("encoding", !encoding_.empty() ? encoding_
                                     : is_western_      ? "Windows-1252"
                                                        : "UTF-8");
    if (lines_above_ > 0) dialect.emplace_back("skipped", counted(lines_above_, "line"));
    format_->describe(dialect);
    spelling_->describe(dialect);
  }

 private:
  ReadBytes open() const {
    ReadBytes bytes = open_bytes(file_, reading_.context.memory_share(32));
    const bool is_utf8 = encoding_.empty() || equals_ignoring_case(encoding_, "utf-8") ||
                         equals_ignoring_case(encoding_, "utf8");
    return is_utf8 ? bytes : decode_bytes(std::move(bytes), encoding_, origin_.name);
  }

  std::vector<std::string> skip_lines() {
    constexpr size_t kMostKept = 1000;
    std::vector<std::string> lines;
    for (int64_t left = options_.skip_lines.value_or(0); left > 0; --left) {
      const int64_t before = reader_.offset();
      std::string line = reader_.skip_line();
      // Else an overwrite would take the file for one with no rows.
      if (reader_.offset() == before) {
        fail(kInvalidArgument, "{} ends within the {} lines to skip", origin_.name,
             *options_.skip_lines);
      }
      if (lines.size() < kMostKept) lines.push_back(std::move(line));
    }
    return lines;
  }

  std::optional<TextChunk> next_of(ChunkReader& reader) const {
    return reader.next([this](std::string_view text) { return format_->whole_rows(text); });
  }

  // The first letter with an accent may come late in a file, so each chunk is judged.
  void decode(TextChunk& chunk) {
    if (is_utf8(chunk.view())) return;
    const auto western = is_surely_utf8_ ? std::nullopt : from_windows_1252(chunk.view());
    chunk.is_utf8 = western.has_value();
    if (!western) return;
    chunk.assign(*western);
    note_western();
  }

  void note_western() {
    is_western_ = true;
    reading_.notes.warn("encoding",
                        str("{} is not UTF-8, so it is read as Windows-1252; --encoding "
                            "names its encoding",
                            origin_.name));
  }

  bool survey_more(const VisitText& visit) {
    constexpr size_t kSurveyBytes = 256 << 10;
    reading_.context.runtime->check_interrupt();
    if (!surveyor_) {
      surveyor_.emplace(origin_, kSurveyBytes, options_.skip_trailer);
      surveyor_->skip(body_offset_ - surveyor_->offset());
    }
    auto chunk = next_of(*surveyor_);
    if (!chunk) return false;
    decode(*chunk);
    BadRows bad(*chunk, Fate::kIgnore);
    format_->survey(*chunk, bad, visit);
    return true;
  }

  void take(TextChunk& chunk, Parsed& out) {
    decode(chunk);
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
      out.rows.push_back(format_->parse(chunk, bad, *spelling_));
      bad.report(out.rejects);
    }
  }

  const Reading& reading_;
  const LoadOptions& options_;
  std::shared_ptr<InputFile> file_;
  std::string encoding_;
  TextOrigin origin_;
  ChunkReader reader_;

  bool is_surely_utf8_ = false;
  std::atomic<bool> is_western_ = false;
  int64_t lines_above_ = 0;
  int64_t body_offset_ = 0;
  std::optional<Fills> fills_;
  std::unique_ptr<TextFormat> format_;
  std::optional<FileSpelling> spelling_;
  std::optional<ChunkReader> surveyor_;
};

}  // namespace

std::shared_ptr<OpenSource> open_text(const Reading& reading, const Source& source,
                                      std::shared_ptr<InputFile> file, SourceFormat format,
                                      std::string encoding, Memo& memo) {
  const auto text =
      std::make_shared<TextSource>(reading, source.name, std::move(file), std::move(encoding));
  return text->read_top(source, format, memo) ? text : nullptr;
}

}  // namespace nunatak
