#include "sql/session/naming/qualified_columns.h"

#include <set>

#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "sql/duckdb/sql_engine.h"

namespace nunatak::sql {
namespace {

using Parts = std::vector<std::string>;

// Whether the user has written the name alone, as for an alias or a CTE, or as a file's.
bool may_name_another(TokenSpan tokens, const std::string& name) {
  for (size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    const bool is_alone =
        token.is_name() && !token_at(tokens, at - 1).is(".") && !token_at(tokens, at + 1).is(".");
    const std::string_view file = file_name_of(token.text);
    const bool is_file =
        token.kind == Token::Kind::kString && to_lower(file).starts_with(to_lower(name) + ".");
    if (token.offset != kNowhere &&
        (is_file || (is_alone && equals_ignoring_case(token.text, name))))
      return true;
  }
  return false;
}

// Whether the user has written name.column.
bool qualifies_alone(TokenSpan tokens, const std::string& name) {
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].offset != kNowhere && tokens[at].is_name() &&
        equals_ignoring_case(tokens[at].text, name) && !token_at(tokens, at - 1).is(".") &&
        token_at(tokens, at + 1).is("."))
      return true;
  }
  return false;
}

class Shortener {
 public:
  Shortener(const Tokens& query, const std::vector<WrittenTable>& tables) : query_(query) {
    std::ranges::copy_if(tables, std::back_inserter(tables_),
                         [&](const WrittenTable& table) { return goes_by_its_name(table); });
  }

  Tokens run() {
    std::vector<std::pair<size_t, const WrittenTable*>> sources;  // Places in the result.
    for (size_t at = 0; at < query_.size();) {
      const auto source = std::ranges::find(tables_, query_[at].text, &WrittenTable::source);
      if (source != tables_.end() && query_[at].is_name())
        sources.emplace_back(out_.size() + 2, &*source);
      if (!query_[at].is_name() || !token_at(query_, at + 3).is(".")) {
        out_.push_back(query_[at++]);
      } else {
        take_path(at);
      }
    }
    for (const auto& [place, table] : sources) {
      const bool is_safe = has_namesake(*table) && !table->has_alias &&
                           !qualifies_alone(query_, table->name.back()) &&
                           !may_name_another(query_, table->name.back());
      if (is_safe || renamed_.contains(table->name)) out_[place].text = join(table->name, ".");
    }
    return std::move(out_);
  }

 private:
  bool goes_by_its_name(const WrittenTable& table) const {
    for (size_t at = 0; at < query_.size(); ++at) {
      if (query_[at].text == table.source &&
          (!token_at(query_, at + 3).is("as") ||
           equals_ignoring_case(token_at(query_, at + 4).text, table.name.back())))
        return true;
    }
    return false;
  }

  bool has_namesake(const WrittenTable& table) const {
    return std::ranges::any_of(tables_, [&](const WrittenTable& other) {
      return other.name != table.name && equals_ignoring_case(other.name.back(), table.name.back());
    });
  }

  // The table that the path begins with, and how many parts name it. Its spelling in FROM comes
  // first.
  std::pair<const WrittenTable*, size_t> table_of(const Parts& path, size_t qualifiers) const {
    const auto begins_with = [&](const Parts& name, size_t parts) {
      return parts > 1 && parts <= qualifiers &&
             std::equal(name.end() - static_cast<ptrdiff_t>(parts), name.end(), path.begin());
    };
    for (const WrittenTable& table : tables_) {
      if (begins_with(table.name, table.name.size())) return {&table, table.name.size()};
    }
    for (const WrittenTable& table : tables_) {
      if (equals_ignoring_case(table.name.back(), path[0])) return {};
    }
    for (const WrittenTable& table : tables_) {
      for (size_t parts = table.whole.size(); parts > 1; --parts) {
        if (begins_with(table.whole, parts) && !may_name_another(query_, path[0]))
          return {&table, parts};
      }
    }
    return {};
  }

  void take_path(size_t& at) {
    size_t end = at;
    const Parts path = read_path(query_, end);
    const auto [table, parts] =
        table_of(path, path.size() - (token_at(query_, end).is(".") ? 0 : 1));  // As in t.*
    if (table != nullptr) {
      out_.push_back(
          {Token::Kind::kQuotedName, alias_for(*table, query_[at].offset), query_[at].offset});
      at += 2 * parts - 1;
    }
    for (; at < end; ++at) out_.push_back(query_[at]);
  }

  // Only scopes, which are DuckDB's to know, could tell what the last part alone then means.
  std::string alias_for(const WrittenTable& table, size_t offset) {
    const std::string& last = table.name.back();
    const bool is_taken = may_name_another(query_, last);
    if (!is_taken && !has_namesake(table)) return last;
    const bool keeps_name = table.has_alias || table.name.size() == 1;
    const auto keeps_too = [&](const WrittenTable& other) {
      return other.name != table.name && (other.has_alias || other.name.size() == 1) &&
             equals_ignoring_case(other.name.back(), last);
    };
    if (qualifies_alone(query_, last) ||
        (keeps_name && (is_taken || std::ranges::any_of(tables_, keeps_too))))
      throw QueryError(
          Error(kInvalidArgument,
                str("more than one thing here is called {}; give them aliases", excerpt(last))),
          offset);
    if (keeps_name) return last;
    renamed_.insert(table.name);
    return join(table.name, ".");
  }

  const Tokens& query_;
  std::vector<WrittenTable> tables_;
  Tokens out_;
  std::set<Parts> renamed_;
};

}  // namespace

Tokens with_columns_shortened(const Tokens& query, const std::vector<WrittenTable>& tables) {
  return Shortener(query, tables).run();
}

}  // namespace nunatak::sql
