#include "sql/session/configured_catalogs.h"

#include <set>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "remote/connect/configuration.h"
#include "sql/syntax/tokens.h"

namespace nunatak::sql {
namespace {

// The first parts of names that are long enough to begin with a catalog's.
std::set<std::string> leading_names(Lexer& lexer) {
  std::set<std::string> names;
  size_t min_parts = lexer.at("use") || lexer.at("show") ? 1 : 3;
  try {
    for (int words = 0; !lexer.at_end() && !lexer.at(";"); ++words) {
      if (words == 1 && is_any(lexer.peek(), {"namespace", "schema", "database"})) min_parts = 1;
      const Token first = lexer.take();
      size_t parts = 1;
      for (; first.is_name() && lexer.accept(".") && lexer.at_name(); ++parts) lexer.take();
      if (first.is_name() && parts >= min_parts) names.insert(first.text);
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the parser will say what is wrong.
  }
  return names;
}

void attach(Session& session, const std::string& name) {
  if (session.catalogs.contains(name) ||
      session.scope.catalog.impl().backend->names().namespace_properties({name}))
    return;
  session.connect_and_attach(name, {.name = name});
}

// The name may only be a column's, so the statement goes on.
void warn_of_failure(const Session& session, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.code() == kCancelled) throw;
    session.runtime->warn(error.what());
  }
}

}  // namespace

void attach_configured_catalogs(Session& session, Lexer statement) {
  const bool is_show = statement.at("show");
  const std::set<std::string> names = leading_names(statement);
  if (names.empty()) return;
  const bool wants_all = is_show && std::ranges::any_of(names, [](const std::string& name) {
                           return equals_ignoring_case(name, "catalogs");
                         });
  std::vector<std::string> configured;
  warn_of_failure(session, [&] { configured = Configuration::read().names(); });
  for (const std::string& name : configured) {
    if (wants_all || names.contains(name)) warn_of_failure(session, [&] { attach(session, name); });
  }
}

}  // namespace nunatak::sql
