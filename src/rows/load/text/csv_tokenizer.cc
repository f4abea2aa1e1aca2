#include "rows/load/text/csv_tokenizer.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <bit>
#include <cstring>

#include "kernel/base/text.h"

namespace nunatak {
namespace {

bool is_line_end(char c) { return c == '\n' || c == '\r'; }

bool only_spaces(const char* begin, const char* end) {
  return std::all_of(begin, end, [](char c) { return c == ' '; });
}

bool opens_field(std::string_view text, size_t quote, char delimiter) {
  while (quote > 0 && text[quote - 1] == ' ' && delimiter != ' ') --quote;
  return quote == 0 || text[quote - 1] == delimiter || is_line_end(text[quote - 1]);
}

[[noreturn]] void fail_unclosed(const char* opening, size_t column) {
  throw BadQuote(opening, column,
                 "this quote is never closed; if quotes are plain text, give `quote=''`");
}

[[noreturn]] void fail_after_quote(const char* opening, const char* closing, size_t column) {
  throw BadQuote(opening, column,
                 str("text follows the closing quote of {}; {}", excerpt({opening, closing + 1}),
                     closing[-1] == '\\' ? "if a backslash escapes a quote, give `escape='\\'`"
                                         : "a quote inside quotes is written twice, and if quotes "
                                           "are plain text, give `quote=''`"));
}

size_t whole_rows_with_escapes(std::string_view text, const CsvSyntax& syntax) {
  size_t found = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const size_t first = syntax.delimiter == ' ' ? at : text.find_first_not_of(' ', at);
    if (first != text.npos && text[first] == syntax.quote) at = syntax.closing_quote(text, first);
    if (at != text.npos) at = syntax.end_of_field(text, at);
    if (at >= text.size()) break;
    if (is_line_end(text[at])) found = at + 1;
  }
  return found;
}

}  // namespace

bool CsvSyntax::escapes_at(std::string_view text, size_t at) const {
  if (escape == 0 || text[at] != escape || at + 1 == text.size()) return false;
  const char next = text[at + 1];
  return next == quote || next == escape || next == delimiter || next == '\n';
}

size_t CsvSyntax::closing_quote(std::string_view text, size_t opening) const {
  for (size_t at = opening + 1; at < text.size(); ++at) {
    if (escape == 0) at = text.find(quote, at);
    if (at == text.npos) break;
    if (text[at] == quote && (at + 1 == text.size() || text[at + 1] != quote)) return at;
    if (text[at] == quote || escapes_at(text, at)) ++at;
  }
  return text.npos;
}

size_t CsvSyntax::end_of_field(std::string_view text, size_t at) const {
  while (at < text.size() && text[at] != delimiter && !is_line_end(text[at]))
    at += escapes_at(text, at) ? 2 : 1;
  return at;
}

char* CsvSyntax::unescape(char* begin, const char* end, bool is_quoted) const {
  const std::string_view text(begin, end);
  char* kept = begin;
  for (size_t at = 0; at < text.size(); ++at) {
    if (escapes_at(text, at) || (is_quoted && text[at] == quote && at + 1 < text.size())) ++at;
    *kept++ = text[at];
  }
  std::fill(kept, begin + text.size(), ' ');  // So that the text has as many line ends as before.
  return kept;
}

size_t whole_csv_rows(std::string_view text, const CsvSyntax& syntax) {
  if (text.ends_with('\r')) text.remove_suffix(1);  // Its line feed may be yet to come.
  if (syntax.escape != 0) return whole_rows_with_escapes(text, syntax);
  // Hops from quote to quote, and looks for line ends only between the last few.
  constexpr size_t kTailBytes = 4096;
  for (const size_t from : {text.size() - std::min(text.size(), kTailBytes), size_t{0}}) {
    size_t found = 0;
    for (size_t at = 0; at < text.size(); ++at) {
      const size_t quote = std::min(text.find(syntax.quote, at), text.size());
      for (size_t i = std::max(at, from); i < quote; ++i) {
        if (is_line_end(text[i])) found = i + 1;
      }
      if (quote == text.size()) break;
      at = opens_field(text, quote, syntax.delimiter) ? syntax.closing_quote(text, quote) : quote;
      if (at == text.npos) break;
    }
    if (found > 0) return found;
  }
  return 0;
}

inline void CsvTokenizer::Marks::load() {
  uint64_t found = 0;
#ifdef __SSE2__
  for (int i = 0; i < 64; i += 16) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(block + i));
    const auto is = [&](char c) { return _mm_cmpeq_epi8(bytes, _mm_set1_epi8(c)); };
    const uint64_t part = _mm_movemask_epi8(is(delimiter) | is(quote) | is('\n') | is('\r'));
    found |= part << i;
  }
#else
  for (int i = 0; i < 64; ++i) {
    found |= uint64_t{block[i] == delimiter || block[i] == quote || is_line_end(block[i])} << i;
  }
#endif
  bits = found;
}

// The chunk's padding ends the search.
inline char* CsvTokenizer::Marks::next() {
  while (bits == 0) {
    block += 64;
    load();
  }
  char* const at = block + std::countr_zero(bits);
  bits &= bits - 1;
  return at;
}

CsvTokenizer::CsvTokenizer(const TextChunk& chunk, const CsvSyntax& syntax)
    : syntax_(syntax),
      row_(chunk.text.data()),
      end_(row_ + chunk.text.size()),
      marks_{row_, syntax.delimiter, syntax.quote} {
  marks_.load();
}

[[gnu::always_inline]] inline char* CsvTokenizer::read_quoted(Marks& marks, char* opening,
                                                              size_t column, Cell& out) const {
  bool has_doubled = false;
  char* closing = marks.next();
  const char quote = marks.quote;
  for (; *closing != quote || closing[1] == quote; closing = marks.next()) {
    if (closing >= end_) fail_unclosed(opening, column);
    if (*closing != quote) continue;
    has_doubled = true;
    marks.next();
  }
  char* const after = marks.next();
  if (*after == quote || !only_spaces(closing + 1, after))
    fail_after_quote(opening, closing, column);
  const char* const kept = has_doubled ? syntax_.unescape(opening + 1, closing, true) : closing;
  out = {opening + 1, static_cast<uint32_t>(kept - opening - 1), true};
  return after;
}

void CsvTokenizer::resume_after(const char* opening) {
  std::string_view rest(opening, end_);
  take_line(rest);
  row_ += rest.data() - row_;
  marks_.block = row_;
  marks_.load();
}

size_t CsvTokenizer::read_row_with_escapes(Cell* out, size_t room) {
  const std::string_view text(row_, end_);
  for (size_t count = 0, at = 0;; ++at) {
    const size_t first = syntax_.delimiter == ' ' ? at : text.find_first_not_of(' ', at);
    const bool is_quoted = first < text.size() && text[first] == syntax_.quote;
    char* const begin = row_ + (is_quoted ? first + 1 : at);
    const size_t end =
        is_quoted ? syntax_.closing_quote(text, first) : syntax_.end_of_field(text, at);
    if (end == text.npos) fail_unclosed(begin - 1, count);
    at = is_quoted ? syntax_.end_of_field(text, end + 1) : end;
    if (is_quoted && !only_spaces(row_ + end + 1, row_ + at))
      fail_after_quote(begin - 1, row_ + end, count);
    const char* const kept = syntax_.unescape(begin, row_ + end, is_quoted);
    if (count < room) out[count] = {begin, static_cast<uint32_t>(kept - begin), is_quoted};
    ++count;
    if (row_[at] == syntax_.delimiter) continue;
    row_ += at + (row_[at] == '\r' && row_[at + 1] == '\n' ? 2 : 1);
    return count;
  }
}

size_t CsvTokenizer::read_row(Cell* out, size_t room) {
  if (syntax_.escape != 0) [[unlikely]]
    return read_row_with_escapes(out, room);
  Marks marks = marks_;  // A local stays in registers.
  char* start = row_;
  for (size_t count = 0;;) {
    char* at = marks.next();
    Cell cell{start, static_cast<uint32_t>(at - start), false};
    if (*at == marks.quote) [[unlikely]] {
      if (!only_spaces(start, at)) continue;
      at = read_quoted(marks, at, count, cell);
    }
    if (count < room) out[count] = cell;
    ++count;
    start = at + 1;
    if (*at == marks.delimiter) continue;
    if (*at == '\r' && *start == '\n') start = marks.next() + 1;
    row_ = start;
    marks_ = marks;
    return count;
  }
}

}  // namespace nunatak
