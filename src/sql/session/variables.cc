#include "sql/session/variables.h"

#include "kernel/base/text.h"

namespace nunatak::sql {
namespace {

std::string value_for(const Session& session, std::string_view name, const Token& token,
                      Quoting quoting) {
  for (const std::string_view prefix : {"var:", "hivevar:", "hiveconf:", "spark:", "sparkconf:"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  const auto found = session.variables.find(name);
  if (found == session.variables.end()) {
    fail(
        kInvalidArgument, "${{{}}} is a variable that nothing has set. {}", name,
        quoting == Quoting::kSpark
            ? str("Set it with SET {} = ..., or with `variables`", name)
            : "Set it with `variables` or, if you mean this very text, write it between $$ and $$");
  }
  std::string value = found->second;
  if (token.kind != Token::Kind::kString && token.kind != Token::Kind::kQuotedName) return value;
  const char quote = token.written.back();
  const bool might_end_it = value.find(quote) != value.npos || value.ends_with('\\');
  if (quoting == Quoting::kSpark && token.kind == Token::Kind::kString && might_end_it)
    value = join(split(value, '\\'), "\\\\");
  return join(split(value, quote), std::string(2, quote));
}

}  // namespace

std::optional<std::string> take_with_variables(const Session& session, Parser& script) {
  if (!script.may_have_variables()) return std::nullopt;
  const std::string_view whole = script.text();
  const size_t start = script.peek().offset;
  std::string text;
  size_t done = start;
  Parser ahead = script;
  for (; !ahead.at_statement_end(); ahead.take()) {
    for (const std::string_view variable : ahead.variables()) {
      const size_t at = variable.data() - whole.data();
      text += whole.substr(done, at - done);
      try {
        text += value_for(session, variable.substr(2, variable.size() - 3), ahead.peek(),
                          script.quoting());
      } catch (const Error& error) {
        script.fail_at(at, error.what());
      }
      done = at + variable.size();
    }
  }
  if (done == start) return std::nullopt;
  text += whole.substr(done, ahead.peek().offset - done);
  script = ahead;
  const std::string_view before = whole.substr(0, start);
  return std::string(std::ranges::count(before, '\n'), '\n') +
         std::string(count_code_points(before.substr(before.rfind('\n') + 1)), ' ') + text;
}

}  // namespace nunatak::sql
