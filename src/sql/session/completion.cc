// What a shell asks about unfinished text.

#include "kernel/base/text.h"
#include "sql/session/names.h"
#include "sql/statements/procedures/procedures.h"

namespace nunatak::sql {
namespace {

constexpr std::string_view kKeywords =
    "ALTER ANALYZE ATTACH BEGIN BETWEEN BRANCH CALL CATALOGS COLUMN COMMENT COMMIT COPY CREATE "
    "DEFAULT "
    "DELETE DESCRIBE DISTINCT DROP EXISTS EXPLAIN FIELD FROM GROUP HAVING IDENTIFIER INSERT INTO "
    "JOIN LIMIT LOCATION MATCHED MERGE NAMESPACE NAMESPACES NULL ORDER ORDERED OVERWRITE PARTITION "
    "PARTITIONED RENAME REPLACE RESTORE ROLLBACK SELECT SHOW TABLE TABLES TBLPROPERTIES THEN "
    "TIMESTAMP TRUNCATE UNION UPDATE USING VALUES VERSION VIEW VIEWS WHEN WHERE WITH WRITE";

void add_names(Session& session, std::string_view context, std::vector<std::string>& all) {
  NameStore& store = session.scope.catalog.impl().backend->names();
  for (const Namespace& space : store.namespaces()) {
    const bool is_in_use = space == session.scope.space;
    std::vector<std::string> names = store.tables(space);
    if (names.empty()) all.push_back(spell_name(space));
    std::ranges::copy(store.views(space), std::back_inserter(names));
    for (const std::string& name : names) {
      const std::string whole = spell_name(space) + "." + quote_name(name);
      all.push_back(whole);
      if (is_in_use) all.push_back(quote_name(name));
      if (context.find(is_in_use ? name : whole) == context.npos) continue;
      const auto state = session.scope.catalog.impl().backend->load({space, name});
      for (const Field& field : state ? state->metadata->schema().fields : Fields()) {
        all.push_back(quote_name(field.name));
      }
    }
  }
}

}  // namespace

bool ends_statement(std::string_view text, Quoting quoting) {
  try {
    bool ends = true;
    for (Lexer lexer(text, {}, quoting); !lexer.at_end();) ends = lexer.take().is(";");
    return ends;
  } catch (const Error&) {
    return !is_utf8(text);  // An open quote or comment may yet be closed.
  }
}

std::vector<std::string> completions(Session& session, std::string_view prefix,
                                     std::string_view context) {
  std::vector<std::string> all = split(kKeywords, ' ');
  if (to_lower(prefix) == prefix) std::ranges::transform(all, all.begin(), to_lower);
  for (const Procedure& procedure : all_procedures())
    all.push_back(str("system.{}", procedure.name));
  for (const auto& [name, view] : session.temporary_views) all.push_back(name);
  std::ranges::copy(session.temporary.impl().backend->names().tables(kTemporaryNamespace),
                    std::back_inserter(all));
  add_names(session, context, all);
  std::erase_if(all, [&](const std::string& word) { return !word.starts_with(prefix); });
  const std::set sorted(all.begin(), all.end());
  return {sorted.begin(), sorted.end()};
}

}  // namespace nunatak::sql
