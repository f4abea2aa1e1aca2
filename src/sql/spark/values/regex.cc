#include "sql/spark/values/regex.h"

#include <unicode/regex.h>

#include "kernel/base/text.h"
#include "sql/spark/types/data_type.h"

namespace nunatak::spark {
namespace {

// To Java these are of ASCII alone, and to ICU of all Unicode.
constexpr std::pair<std::string_view, std::string_view> kClasses[] = {
    {"d", "0-9"},
    {"w", "a-zA-Z0-9_"},
    {"s", R"(\x20\t-\r)"},
    {"p{Lower}", "a-z"},
    {"p{Upper}", "A-Z"},
    {"p{Alpha}", "a-zA-Z"},
    {"p{Digit}", "0-9"},
    {"p{Alnum}", "a-zA-Z0-9"},
    {"p{XDigit}", "0-9a-fA-F"},
    {"p{Blank}", R"(\x20\t)"},
    {"p{Space}", R"(\x20\t-\r)"},
    {"p{Graph}", R"(\x21-\x7E)"},
    {"p{Print}", R"(\x20-\x7E)"},
    {"p{Cntrl}", R"(\x00-\x1F\x7F)"},
    {"p{Punct}", R"(\x21-\x2F\x3A-\x40\x5B-\x60\x7B-\x7E)"}};

// The letters of every (?flags) in it.
std::string flags_in(std::string_view pattern) {
  std::string flags;
  for (size_t at = 0; (at = pattern.find("(?", at)) != pattern.npos;) {
    for (at += 2; at < pattern.size() && is_letter(pattern[at]); ++at) flags += pattern[at];
  }
  return flags;
}

// Gives how many characters of `rest`, which follows a backslash, it has taken.
size_t translate_escape(std::string_view rest, std::string& out) {
  for (const auto& [name, members] : kClasses) {
    if (rest.empty() || to_lower(rest.substr(0, 1))[0] != name[0] ||
        !rest.substr(1).starts_with(name.substr(1)))
      continue;
    out += str("[{}{}]", rest[0] == name[0] ? "" : "^", members);
    return name.size();
  }
  if (!rest.empty() && std::string_view("gijlmoqyCFIJKLMOTUY").find(rest[0]) != rest.npos)
    fail(kInvalidArgument, "a regular expression has no escape \\{}", rest[0]);
  const bool has_braces =
      rest.size() > 1 && rest[1] == '{' && std::string_view("pPxN").find(rest[0]) != rest.npos;
  const size_t end = rest.starts_with('Q') ? rest.find("\\E") : has_braces ? rest.find('}') : 0;
  const std::string_view taken =
      end == rest.npos ? rest : rest.substr(0, end + (rest.starts_with('Q') ? 2 : 1));
  out += '\\';
  out += taken.starts_with("p{Is") || taken.starts_with("P{Is")
             ? str("{}{}", taken.substr(0, 2), taken.substr(4))
             : std::string(taken);
  return taken.size();
}

std::string translate(std::string_view pattern) {
  const std::string flags = flags_in(pattern);
  const auto has_flag = [&](char flag) { return flags.find(flag) != flags.npos; };
  if (has_flag('U') ||
      (has_flag('i') && !has_flag('u') && count_code_points(pattern) != pattern.size()))
    refuse("(?U), or (?i) without (?u) beside letters outside ASCII, in the pattern {},",
           excerpt(pattern));
  std::string out;
  int depth = 0;
  for (size_t at = 0; at < pattern.size(); ++at) {
    const char c = pattern[at];
    const bool starts_class =
        depth > 0 && (out.ends_with("[^") || out.ends_with('[')) && !out.ends_with("\\[");
    const char after = at + 1 < pattern.size() ? pattern[at + 1] : '\0';
    if (c == '\\') {
      at += translate_escape(pattern.substr(at + 1), out);
    } else if (c == '[' || (c == ']' && depth > 0 && !starts_class)) {
      depth += c == '[' ? 1 : -1;
      out += c;
    } else if (depth == 0 && c == '.' && !has_flag('s')) {
      out += R"([^\n\r\x85\u2028\u2029])";
    } else if (depth == 0
                   ? c == '}' && out.find('{') == out.npos
                   : std::string_view(":{}$]").find(c) != pattern.npos ||
                         (c == '-' && (starts_class || after == ']' || out.ends_with(']'))) ||
                         (c == '&' && after != '&' && !out.ends_with('&'))) {
      out += str("\\x{:02X}", static_cast<int>(c));  // ICU would give it a meaning.
    } else {
      out += c;
    }
  }
  return out.empty() ? "(?:)" : out;
}

void check_status(UErrorCode status) {
  if (U_FAILURE(status) != 0)
    fail(kInvalidArgument, "a regular expression failed: {}", u_errorName(status));
}

}  // namespace

struct Regex::Matcher {
  std::unique_ptr<icu::RegexMatcher> icu;
  icu::LocalUTextPointer text;
};

Regex::Regex(std::string_view pattern) : matcher_(std::make_unique<Matcher>()) {
  constexpr int kMaxSteps = 20'000;  // Of ICU's, in one match: several seconds.
  UErrorCode status = U_ZERO_ERROR;
  matcher_->icu = std::make_unique<icu::RegexMatcher>(
      icu::UnicodeString::fromUTF8(translate(pattern)), 0, status);
  if (U_FAILURE(status) != 0)
    fail(kInvalidArgument, "the regular expression {} is invalid ({})", excerpt(pattern),
         u_errorName(status));
  matcher_->icu->setTimeLimit(kMaxSteps, status);
}

Regex::~Regex() = default;

void Regex::start(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  text_ = text;
  has_matched_ = false;
  matcher_->text.adoptInstead(
      utext_openUTF8(matcher_->text.orphan(), text.data(), std::ssize(text), &status));
  check_status(status);
  matcher_->icu->reset(matcher_->text.getAlias());
}

bool Regex::find_next() {
  // Java would go on from the middle of the character, and Spark then write it as two marks.
  if (has_matched_ && group(0).empty() && match_begin() < text_.size() &&
      (text_[match_begin()] & 0xF8) == 0xF0)
    refuse("a pattern that matches nothing before a character past U+FFFF, such as an emoji,");
  UErrorCode status = U_ZERO_ERROR;
  has_matched_ = matcher_->icu->find(status) != 0;
  check_status(status);
  return has_matched_;
}

size_t Regex::match_begin() const {
  UErrorCode status = U_ZERO_ERROR;
  return matcher_->icu->start64(status);
}

size_t Regex::match_end() const { return match_begin() + group(0).size(); }

std::string_view Regex::group(int64_t number) const {
  const icu::RegexMatcher& match = *matcher_->icu;
  if (number < 0 || number > match.groupCount())
    fail(kInvalidArgument, "the regular expression has {}, so it has no group {}",
         counted(match.groupCount(), "group"), number);
  UErrorCode status = U_ZERO_ERROR;
  const int64_t begin = match.start64(static_cast<int32_t>(number), status);
  return begin < 0 ? ""
                   : text_.substr(begin, match.end64(static_cast<int32_t>(number), status) - begin);
}

void Regex::append_replacement(std::string& out, std::string_view with) const {
  const auto invalid = [&] {
    fail(kInvalidArgument, "the replacement {} needs a backslash before a plain $ or \\",
         excerpt(with));
  };
  for (size_t at = 0; at < with.size(); ++at) {
    const char c = with[at];
    if ((c == '\\' || c == '$') && ++at == with.size()) invalid();
    if (c != '$') {
      out += with[at];
    } else if (const size_t end = with.find('}', at); with[at] == '{' && end != with.npos) {
      UErrorCode status = U_ZERO_ERROR;
      const int number = matcher_->icu->pattern().groupNumberFromName(
          &with[at + 1], static_cast<int32_t>(end - at - 1), status);
      check_status(status);
      out += group(number);
      at = end;
    } else {
      if (!is_digit(with[at])) invalid();
      int number = with[at] - '0';
      while (at + 1 < with.size() && is_digit(with[at + 1]) &&
             number * 10 + with[at + 1] - '0' <= matcher_->icu->groupCount())
        number = number * 10 + with[++at] - '0';
      out += group(number);
    }
  }
}

std::string Regex::replace_all(std::string_view text, std::string_view with) {
  std::string out;
  size_t done = 0;
  for (start(text); find_next(); done = match_end()) {
    out += text.substr(done, match_begin() - done);
    append_replacement(out, with);
  }
  return out += text.substr(done);
}

std::vector<std::string> Regex::split(std::string_view text, int64_t limit) {
  std::vector<std::string> parts;
  size_t done = 0;
  for (start(text); std::ssize(parts) + 1 != limit && find_next();) {
    if (match_end() == 0) continue;
    parts.emplace_back(text.substr(done, match_begin() - done));
    done = match_end();
  }
  parts.emplace_back(text.substr(done));
  return parts;
}

}  // namespace nunatak::spark
