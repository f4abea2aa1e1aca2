// Finds where a query names tables. It follows only as much of the grammar as that takes, and
// leaves all else as it is.

#include "kernel/base/text.h"
#include "sql/session/binder.h"

namespace nunatak::sql {
namespace {

using Kind = Token::Kind;

// The index after one operand of the expression that follows AS OF.
size_t operand_end(TokenSpan in, size_t at) {
  if (token_at(in, at).is("-")) ++at;
  const Token& first = token_at(in, at);
  if (first.kind == Kind::kEnd) return at;
  if (first.is("interval") && !token_at(in, at + 1).is("interval") &&
      !token_at(in, at + 2).is("interval")) {
    at = operand_end(in, at + 1);
    const std::string unit = to_lower(token_at(in, at).text);
    for (const std::string known : {"year", "month", "week", "day", "hour", "minute", "second"}) {
      if (unit == known || unit == known + "s") return at + 1;
    }
    return at;
  }
  if (first.is("timestamp") && token_at(in, at + 2).is("time") && at + 4 < in.size()) return at + 5;
  if (first.kind == Kind::kWord) {
    const Token& next = token_at(in, at + 1);
    if (next.is("(") || next.kind == Kind::kString) ++at;
  }
  at = (opens_group(in[at]) ? group_end(in, at) : at) + 1;
  return token_at(in, at).is("::") ? std::min(at + 2, in.size()) : at;
}

// An alias may follow, so the expression is taken to end where no operator continues it.
std::optional<TimeTravel> take_time_travel(TokenSpan in, size_t& at) {
  const size_t word = at + token_at(in, at).is("for");
  const bool by_time = is_any(token_at(in, word), {"timestamp", "system_time"});
  if (!(by_time || is_any(token_at(in, word), {"version", "system_version"})) ||
      !token_at(in, word + 1).is("as") || !token_at(in, word + 2).is("of")) {
    return std::nullopt;
  }
  const size_t first = word + 3;
  at = operand_end(in, first);
  while (is_any(token_at(in, at), {"+", "-"})) at = operand_end(in, at + 1);
  if (at == first) fail(kInvalidArgument, "AS OF needs a snapshot, a branch, a tag or a time");
  return TimeTravel{by_time, Tokens() + in.subspan(first, at - first)};
}

// The tokens between one pair of brackets.
class Level {
 public:
  enum class Opening { kPlain, kAtTable, kCallWithFrom };

  Level(Binder& binder, TokenSpan in, Opening opening, std::vector<std::string> ctes, Tokens& out)
      : binder_(binder),
        in_(in),
        out_(out),
        ctes_(std::move(ctes)),
        from_is_clause_(opening != Opening::kCallWithFrom),
        at_table_(opening == Opening::kAtTable),
        in_from_(at_table_) {}

  void walk() {
    while (at_ < in_.size()) {
      const Token& token = in_[at_];
      if (opens_group(token)) {
        take_group();
      } else if (at_table_ && token.is_name() && (next().is(".") || !is_keyword(token))) {
        take_table();
      } else if (at_table_ && token.kind == Kind::kString && !next().is(":")) {
        at_table_ = false;
        Tokens file = binder_.at(token.offset, [&] { return binder_.source_of_file(token.text); });
        file[0].offset = in_[at_++].offset;
        out_ += file;
      } else {
        if (!previous().is(".") && (!previous().is("as") || in_with_)) follow(token);
        out_.push_back(in_[at_++]);
      }
    }
  }

 private:
  const Token& previous() const { return token_at(in_, at_ - 1); }
  const Token& next() const { return token_at(in_, at_ + 1); }

  static bool is_keyword(const Token& token) {
    return starts_query(token) || is_any(token, {"lateral", "only", "describe"});
  }

  void follow(const Token& token) {
    if (in_with_) {
      if (token.is("recursive") && previous().is("with")) {
        is_recursive_ = true;
      } else if (is_any(previous(), {"with", "recursive", ","})) {
        defined_ = to_lower(token.text);
        if (is_recursive_) ctes_.push_back(defined_);
      }
      return;
    }
    const bool was_at_table = std::exchange(at_table_, false);
    const bool at_start = at_ == start_ || was_at_table;
    if (token.is("with") && at_start) {
      in_with_ = true;
      in_from_ = false;
    } else if (token.is("from") && from_is_clause_ && !previous().is("distinct")) {
      in_from_ = at_table_ = true;
      in_values_ = false;
    } else if (token.is("table") ||
               (at_start && is_any(token, {"pivot", "unpivot", "summarize", "describe"}))) {
      at_table_ = true;
      in_from_ = false;
    } else if (token.is("values")) {
      in_values_ |= was_at_table;
    } else if (token.is("join") || token.is(",")) {
      at_table_ = in_from_ && !(in_values_ && token.is(",") && next().is("("));
    } else if (is_any(token, {"lateral", "only", ":"})) {
      at_table_ = was_at_table;
    } else if (is_any(token, {"select", "where", "group", "having", "window", "qualify", "order",
                              "limit", "offset", "union", "except", "intersect"})) {
      in_from_ = false;
    }
  }

  void take_group() {
    const size_t end = group_end(in_, at_);
    const bool is_cte = in_with_ && is_any(previous(), {"as", "materialized"});
    const Opening opening =
        std::exchange(at_table_, false) && in_[at_].is("(") ? Opening::kAtTable
        : is_any(previous(), {"extract", "substring", "substr", "trim", "overlay"})
            ? Opening::kCallWithFrom
            : Opening::kPlain;
    out_.push_back(in_[at_]);
    Level(binder_, in_.subspan(at_ + 1, end - at_ - 1), opening, ctes_, out_).walk();
    out_.push_back(in_[end]);
    at_ = end + 1;
    if (!is_cte) return;
    ctes_.push_back(defined_);
    in_with_ = token_at(in_, at_).is(",");
    start_ = at_;
  }

  void take_table() {
    const size_t first = at_;
    const Name name{read_path(in_, at_), in_[first].offset};
    const Token& after = token_at(in_, at_);
    at_table_ = after.is(":");  // An alias in front.
    std::optional<Tokens> source = binder_.at(name.offset, [&]() -> std::optional<Tokens> {
      if (at_table_ || in_[first].text.starts_with(kSourcePrefix) || is_cte(name.parts)) {
        return std::nullopt;
      }
      if (!after.is("(")) return binder_.source_named(name, take_time_travel(in_, at_));
      const size_t end = group_end(in_, at_);
      auto called = binder_.source_called(name, in_.subspan(at_ + 1, end - at_ - 1));
      if (called) at_ = end + 1;
      return called;
    });
    if (source) source->front().offset = name.offset;
    out_ += source ? TokenSpan(*source) : in_.subspan(first, at_ - first);
  }

  bool is_cte(const Parts& parts) const {
    return parts.size() == (equals_ignoring_case(parts[0], "recurring") ? 2 : 1) &&
           std::ranges::count(ctes_, to_lower(parts.back())) > 0;
  }

  Binder& binder_;
  TokenSpan in_;
  Tokens& out_;
  std::vector<std::string> ctes_;  // Those in scope, in lower case.
  const bool from_is_clause_;

  size_t at_ = 0;
  size_t start_ = 0;  // Of the query, after any WITH.
  bool at_table_;
  bool in_from_;
  bool in_values_ = false;
  bool in_with_ = false;
  bool is_recursive_ = false;
  std::string defined_;  // The CTE whose body comes next.
};

}  // namespace

Tokens bind_tables(Binder& binder, TokenSpan query) {
  Tokens out;
  out.reserve(query.size());
  Level(binder, query, Level::Opening::kPlain, {}, out).walk();
  return out;
}

}  // namespace nunatak::sql
