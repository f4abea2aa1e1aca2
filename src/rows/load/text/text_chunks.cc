#include "rows/load/text/text_chunks.h"

#include <cstring>

#include "kernel/base/limits.h"
#include "kernel/base/text.h"
#include "rows/load/reading.h"

namespace nunatak {
namespace {

constexpr std::string_view kLineEnds = "\r\n";
constexpr size_t kHeadBytes = 128 << 10;

// Where the last line begins.
size_t start_of_last_line(std::string_view text) { return text.find_last_of(kLineEnds) + 1; }

// Blank lines go too, as does the mark with which DOS ends a file. The last row keeps its spaces.
std::string_view without_last_lines(std::string_view text, int64_t count) {
  for (;; --count) {
    const size_t last = text.find_last_not_of(" \t\r\n\x1A");
    if (last == text.npos) return text.substr(0, 0);
    text = text.substr(0, text.find_first_of("\r\n\x1A", last));
    if (count == 0) return text;
    text = text.substr(0, start_of_last_line(text));
  }
}

// A table that was copied from Markdown ends with a fence.
std::string_view without_fence(std::string_view text) {
  return text.ends_with("\n```") || text.ends_with("\r```") ? without_last_lines(text, 1) : text;
}

}  // namespace

int64_t count_line_ends(std::string_view text) {
  int64_t count = std::ranges::count(text, '\n');
  for (size_t at = text.find('\r'); at != text.npos; at = text.find('\r', at + 1)) {
    count += !text.substr(at + 1).starts_with('\n');
  }
  return count;
}

std::string_view take_line(std::string_view& text) {
  const auto is_end = [](char c) { return c == '\n' || c == '\r'; };
  const std::string_view line(text.begin(), std::ranges::find_if(text, is_end));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with(kLineEnds) ? 2 : !text.empty());
  return line;
}

size_t whole_lines(std::string_view text) {
  if (text.ends_with('\r')) text.remove_suffix(1);  // Its line feed may be yet to come.
  return start_of_last_line(text);
}

int64_t TextChunk::first_line() const {
  if (counted_line) return *counted_line;
  const ReadBytes read = origin->open();
  std::string block(1 << 20, 0);
  int64_t line = 1;
  bool follows_return = false;
  for (size_t left = offset, count = 0;
       (count = read(block.data(), std::min(left, block.size()))) > 0; left -= count) {
    line += count_line_ends({block.data(), count}) - (follows_return && block[0] == '\n');
    follows_return = block[count - 1] == '\r';
  }
  return line;
}

ChunkReader::ChunkReader(const TextOrigin& origin, size_t chunk_bytes, int64_t trailer_lines,
                         bool counts_lines)
    : origin_(origin),
      chunk_bytes_(chunk_bytes),
      trailer_lines_(trailer_lines),
      counts_lines_(counts_lines),
      read_(origin.open()) {
  read_more(4096);
  if (rest_.starts_with(kByteOrderMark)) skip(kByteOrderMark.size());
}

void ChunkReader::require_memory() const {
  origin_.memory->require(kCopiesOfARow * std::ssize(rest_), "a long row of " + origin_.name);
}

void ChunkReader::read_more(size_t count) {
  require_memory();
  const size_t kept = rest_.size();
  rest_.resize(kept + count);
  rest_.resize(kept + read_(rest_.data() + kept, count));
  is_drained_ = rest_.size() < kept + count;
}

std::string_view ChunkReader::head() {
  const auto is_enough = [&] {
    return rest_.size() >= kMaxTextRowBytes ||
           (rest_.size() >= kHeadBytes && (count_line_ends(rest_) > 3 || rest_[0] == '['));
  };
  while (!is_drained_ && !is_enough()) read_more(std::max<size_t>(rest_.size(), 4096));
  const size_t whole = is_drained_ ? 0 : whole_lines(rest_);
  return std::string_view(rest_).substr(0, whole > 0 ? whole : rest_.size());
}

void ChunkReader::skip(size_t bytes) {
  if (rest_.size() < bytes && !is_drained_) read_more(bytes - rest_.size());
  bytes = std::min(bytes, rest_.size());
  line_ += count_line_ends({rest_.data(), bytes});
  offset_ += static_cast<int64_t>(bytes);
  rest_.erase(0, bytes);
}

std::string ChunkReader::skip_line() {
  while (!is_drained_ && rest_.size() < kMaxTextRowBytes && whole_lines(rest_) == 0) {
    read_more(std::max<size_t>(rest_.size(), 4096));
  }
  std::string_view text = rest_;
  std::string line(take_line(text));
  skip(rest_.size() - text.size());
  return line;
}

std::optional<TextChunk> ChunkReader::next(const WholeRows& whole_rows) {
  for (size_t step = chunk_bytes_; !has_ended_; step = std::max(step, rest_.size())) {
    const size_t wanted =
        is_drained_ ? rest_.size()
                    : std::max(rest_.size(), std::min(rest_.size() + step, kMaxTextRowBytes));
    TextChunk chunk{.origin = &origin_, .offset = offset_};
    if (counts_lines_ || !has_begun_) chunk.counted_line = line_;
    chunk.storage = unwrap(arrow::AllocateBuffer(wanted + TextChunk::kPadding));
    char* const data = chunk.storage->mutable_data_as<char>();
    const size_t kept = rest_.copy(data, rest_.size());
    const size_t filled = kept + (is_drained_ ? 0 : read_(data + kept, wanted - kept));
    has_ended_ = chunk.is_last = is_drained_ || filled < wanted;
    const std::string_view body = without_fence(without_last_lines({data, filled}, trailer_lines_));
    // Less a byte, so that the last row is never whole before the last chunk.
    chunk.text = {data, has_ended_ ? body.size() : whole_rows(body.substr(0, body.size() - 1))};
    if (chunk.text.empty() && !has_ended_ && filled >= kMaxTextRowBytes) {
      fail(kInvalidArgument,
           "{}, line {}: the row is past the limit of {} MiB; is a quote left open?", origin_.name,
           chunk.first_line(), kMaxTextRowBytes >> 20);
    }
    rest_.assign(data + chunk.text.size(), data + filled);
    if (chunk.text.empty()) require_memory();
    offset_ += std::ssize(chunk.text);
    if (counts_lines_) line_ += count_line_ends(chunk.view());
    std::memset(data + chunk.text.size(), '\n', TextChunk::kPadding);
    if (chunk.text.empty() && !has_ended_) continue;
    has_begun_ = true;
    return chunk;
  }
  return std::nullopt;
}

BadRows::BadRows(const TextChunk& chunk, Fate fate) : chunk_(chunk), fate_(fate) {
  if (fate == Fate::kReject) original_ = chunk.view();
}

void BadRows::add(std::string_view row, const char* at, std::string column, std::string problem) {
  if (fate_ != Fate::kIgnore) faults_.push_back({row, at, std::move(column), std::move(problem)});
}

void BadRows::raise() {
  if (fate_ != Fate::kFail || faults_.empty()) return;
  const Fault& first = *std::ranges::min_element(faults_, {}, &Fault::at);
  fail(kInvalidArgument, "{}, line {}{} {}", chunk_.origin->name,
       chunk_.first_line() + count_line_ends({chunk_.text.data(), first.at}),
       first.reason().starts_with("column ") ? ',' : ':', first.reason());
}

void BadRows::report(std::string& rejects) {
  if (faults_.empty()) return;
  std::ranges::stable_sort(faults_, {}, &Fault::at);
  const std::string_view original = original_;
  int64_t line = chunk_.first_line();
  size_t counted = 0;
  const char* last_row = nullptr;
  for (const Fault& fault : faults_) {
    if (std::exchange(last_row, fault.row.data()) == fault.row.data()) continue;
    const size_t start = fault.row.data() - chunk_.text.data();
    line += count_line_ends(original.substr(counted, start - counted));
    counted = start;
    const std::string_view text = original.substr(start, fault.row.size());
    append_reject(rejects, chunk_.origin->name, "line", line, fault.reason(),
                  text.substr(0, text.find_last_not_of(kLineEnds) + 1));
  }
}

}  // namespace nunatak
