// Branches and tags of a whole catalog, as Nessie's extension of Spark spells them.

#include "kernel/catalog/references.h"

#include "kernel/base/text.h"
#include "kernel/types/calendar.h"
#include "remote/connect/configuration.h"
#include "sql/statements/statement.h"

namespace nunatak::sql {
namespace {

constexpr std::string_view kReferenceColumns =
    "refType string not null, name string not null, hash string not null";

Value::List row_of(const Reference& reference) {
  return {reference.is_tag ? "Tag" : "Branch", reference.name, reference.hash};
}

bool is_hash(std::string_view text) {
  return text.size() >= 8 && text.find_first_not_of("0123456789abcdef") == text.npos;
}

class ReferenceStatement {
 public:
  explicit ReferenceStatement(Statement& statement)
      : statement_(statement), parser_(statement.parser), session_(statement.session) {}

  SqlResult create() {
    const bool is_tag = take_kind().value();
    const bool if_absent = parser_.accept_phrase("if not exists");
    const std::string name = take_word();
    take_catalog();
    const std::string from = parser_.accept("from") ? take_word() : "";
    const std::string at = take_at();
    if (!finish("CREATE BRANCH or TAG")) return said("");
    std::optional<Reference> made = references_->find(name);
    if (made && !if_absent)
      fail(kAlreadyExists, "a branch or tag {} already exists", excerpt(name));
    if (!made) made = references_->create({name, "", is_tag}, resolve(from, at));
    return rows_result(kReferenceColumns, {row_of(*made)});
  }

  SqlResult drop() {
    const std::optional<bool> is_tag = take_kind();
    const bool if_exists = parser_.accept_phrase("if exists");
    const std::string name = take_word();
    if (!finish("DROP BRANCH or TAG")) return said("");
    if (!if_exists || references_->find(name)) references_->drop(newest(name, is_tag));
    return rows_result("status string not null", {{"OK"}});
  }

  SqlResult assign() {
    const std::optional<bool> is_tag = take_kind();
    if (!is_tag) parser_.fail_expected("BRANCH or TAG");
    const std::string name = take_word_unless({"to"});
    const std::string to = parser_.accept("to") ? take_word() : "";
    const std::string at = take_at();
    if (!finish("ASSIGN")) return said("");
    return rows_result(kReferenceColumns,
                       {row_of(references_->assign(newest(name, is_tag), resolve(to, at)))});
  }

  SqlResult merge() {
    MergeOptions options{.is_dry_run = parser_.accept("dry")};
    const std::optional<bool> is_tag = take_kind();
    const std::string from = take_word_unless({"into"});
    const std::string at = take_at();
    const std::string into = parser_.accept("into") ? take_word() : "";
    if (parser_.accept("behavior")) options.behavior = take_behavior();
    for (bool has_more = parser_.accept("behaviors"); has_more; has_more = parser_.accept("and")) {
      Parts table = parser_.take_path();
      if (table.size() == 1) table = split(table[0], '.');
      parser_.expect("=");
      options.behaviors.emplace_back(std::move(table), take_behavior());
    }
    if (!finish("MERGE BRANCH")) return said("");
    const Reference merged = references_->merge(
        resolve(from, at, is_tag),
        newest(into.empty() ? references_->default_branch() : into, false), options);
    return rows_result("name string not null, hash string not null", {{merged.name, merged.hash}});
  }

  SqlResult use() {
    const std::optional<bool> is_tag = parser_.accept("reference") ? std::nullopt : take_kind();
    const std::string name = take_word();
    const std::string at = take_at();
    if (!finish("USE REFERENCE")) return said("");
    const Reference found = resolve(name, at, is_tag);
    Catalog::Impl showing = session_.catalogs.at(catalog_name_).impl();
    showing.backend = references_->showing({found.name, at.empty() ? "" : found.hash});
    replace_catalog(Catalog(std::make_shared<Catalog::Impl>(std::move(showing))));
    return rows_result(kReferenceColumns, {row_of(found)});
  }

  SqlResult list() {
    if (parser_.at("filter"))
      parser_.fail_at(parser_.peek().offset,
                      "FILTER is not supported; STARTING WITH and CONTAINING are");
    const std::string start = parser_.accept_phrase("starting with") ? take_word() : "";
    const std::string part = parser_.accept("containing") ? take_word() : "";
    if (!finish()) return said("");
    RowList rows;
    for (const Reference& one : references_->list()) {
      if (one.name.starts_with(start) && one.name.find(part) != std::string::npos)
        rows.push_back(row_of(one));
    }
    return rows_result(kReferenceColumns, rows);
  }

  SqlResult show() {
    const std::string name = take_word_unless({"at"});
    const std::string at = take_at();
    return finish() ? rows_result(kReferenceColumns, {row_of(resolve(name, at))}) : said("");
  }

  SqlResult show_log() {
    const std::optional<bool> is_tag = parser_.accept("on") ? take_kind() : std::nullopt;
    const std::string name = take_word_unless({"at", "limit"});
    const std::string at = take_at();
    const int64_t limit = parser_.accept("limit") ? parser_.take_long() : INT64_MAX;
    if (!finish()) return said("");
    RowList rows;
    references_->walk_log(resolve(name, at, is_tag), [&](const ReferenceCommit& commit) {
      if (std::ssize(rows) >= limit) return false;
      Value::List properties;
      for (const auto& [key, value] : commit.properties)
        properties.insert(properties.end(), {key, value});
      rows.push_back({commit.author, commit.committer, commit.hash, commit.message,
                      commit.signed_off_by, commit.author_micros, commit.commit_micros,
                      Value(std::move(properties))});
      return true;
    });
    return rows_result(
        "author string, committer string, hash string, message string, signedOffBy string, "
        "authorTime timestamptz, committerTime timestamptz, properties map<string, string>",
        rows);
  }

 private:
  // True for a tag.
  std::optional<bool> take_kind() {
    if (parser_.accept("tag")) return true;
    return parser_.accept("branch") ? std::optional(false) : std::nullopt;
  }

  // Names such as fix/load-1, hashes and times need no quotes.
  std::string take_word() {
    if (parser_.at_statement_end()) parser_.fail_expected("the name of a branch or a tag");
    const Token first = parser_.take();
    if (first.kind == Token::Kind::kString || first.kind == Token::Kind::kQuotedName) {
      if (first.text.empty()) parser_.fail_at(first.offset, "the name cannot be empty");
      return first.text;
    }
    std::string word(first.written);
    while (!parser_.at_statement_end() && parser_.peek().offset == first.offset + word.size())
      word += parser_.take().written;
    return word;
  }

  std::string take_word_unless(Parser::Words next) {
    const bool is_absent =
        parser_.at_statement_end() || parser_.at("in") || is_any(parser_.peek(), next);
    return is_absent ? "" : take_word();
  }

  std::string take_at() {
    if (!parser_.accept("at")) return "";
    parser_.accept_any({"timestamp", "commit"});
    return take_word();
  }

  std::string take_behavior() {
    for (const char* known : {"NORMAL", "FORCE", "DROP"}) {
      if (parser_.accept(to_lower(known))) return known;
    }
    parser_.fail_expected("NORMAL, FORCE or DROP");
  }

  void take_catalog() {
    if (parser_.accept("in")) catalog_name_ = parser_.take_name();
  }

  // False for a check, which goes no further. `change` names a statement that is more than a look.
  bool finish(std::string_view change = "") {
    take_catalog();
    statement_.end();
    if (!change.empty()) statement_.refuse_in_transaction(change);
    if (catalog_name_.empty()) catalog_name_ = session_.scope.catalog_name;
    if (!session_.catalogs.contains(catalog_name_) &&
        std::ranges::count(Configuration::read().names(), catalog_name_) > 0)
      session_.connect_and_attach(catalog_name_, {.name = catalog_name_});
    const auto named = session_.catalogs.find(catalog_name_);
    if (named == session_.catalogs.end())
      fail(kNotFound, "there is no catalog {}", excerpt(catalog_name_));
    backend_ = named->second.impl().backend;
    references_ = backend_->references();
    if (references_ == nullptr) {
      fail(kUnsupported,
           "the catalog {} has no branches or tags of its own, as Nessie does. For a table's, use "
           "ALTER TABLE t CREATE BRANCH b, and SELECT * FROM t.refs",
           excerpt(catalog_name_));
    }
    return !session_.is_checking;
  }

  // With no name, the one in use.
  Reference newest(const std::string& given, std::optional<bool> is_tag) {
    const std::string name = given.empty() ? references_->current().name : given;
    const std::optional<Reference> found = references_->find(name);
    if (!found) {
      std::vector<std::string> known;
      for (const Reference& one : references_->list()) known.push_back(one.name);
      fail(kNotFound, "there is no branch or tag {}{}", excerpt(name), suggestion(name, known));
    }
    if (is_tag.value_or(found->is_tag) != found->is_tag)
      fail(kInvalidArgument, "{} is a {}", excerpt(name), found->is_tag ? "tag" : "branch");
    return *found;
  }

  Reference resolve(const std::string& name, std::string at, std::optional<bool> is_tag = {}) {
    Reference reference = newest(name, is_tag);
    if (at.empty() && name.empty()) at = references_->current().hash;
    if (at.empty()) return reference;
    const auto time = is_hash(at) ? std::nullopt : parse_timestamp(at);
    if (!is_hash(at) && !(time && time->has_offset)) {
      fail(kInvalidArgument,
           "{} is neither 8 or more digits of a commit's hash, nor a time with its offset, such as "
           "2024-05-01T09:00:00Z",
           excerpt(at));
    }
    std::string hash;
    references_->walk_log(reference, [&](const ReferenceCommit& commit) {
      if (time ? commit.commit_micros <= time->seconds * 1'000'000 + time->nanoseconds / 1000
               : commit.hash.starts_with(at))
        hash = commit.hash;
      return hash.empty();
    });
    if (hash.empty() && !time && reference.hash.starts_with(at)) return reference;
    if (hash.empty()) fail(kNotFound, "{} has no commit at {}", excerpt(reference.name), at);
    reference.hash = hash;
    return reference;
  }

  void replace_catalog(const Catalog& catalog) {
    const auto move_over = [&](Scope& scope) {
      if (scope.catalog.impl().backend == backend_) scope.catalog = catalog;
    };
    move_over(session_.scope);
    for (auto& [name, view] : session_.temporary_views) move_over(view.scope);
    for (auto& [name, macro] : session_.macros) move_over(macro.scope);
    session_.catalogs.insert_or_assign(catalog_name_, catalog);
  }

  Statement& statement_;
  Parser& parser_;
  Session& session_;
  std::string catalog_name_;
  std::shared_ptr<CatalogBackend> backend_;
  References* references_ = nullptr;
};

}  // namespace

std::optional<SqlResult> run_reference_statement(Statement& statement) {
  Parser& parser = statement.parser;
  if (!is_any(parser.peek(), {"create", "drop", "assign", "merge", "use", "list", "show"}))
    return std::nullopt;
  Lexer ahead = parser;
  const Token verb = ahead.take();
  const Token noun = ahead.take();
  const bool has_kind = is_any(noun, {"branch", "tag"});
  ReferenceStatement rest(statement);
  if (parser.accept_phrase("list references")) return rest.list();
  if (parser.accept_phrase("show reference")) return rest.show();
  if (parser.accept_phrase("show log")) return rest.show_log();
  if (parser.accept("assign")) return rest.assign();
  if (has_kind && parser.accept("create")) return rest.create();
  if (has_kind && parser.accept("drop")) return rest.drop();
  // Without BRANCH, a name is a table's that lacks its INTO, unless the catalog has references.
  const auto has_references = [&] {
    return statement.session.scope.catalog.impl().backend->references() != nullptr;
  };
  if (verb.is("merge") && !is_any(noun, {"into", "with"}) &&
      (has_kind || noun.is("dry") || has_references()) && parser.accept("merge"))
    return rest.merge();
  // A namespace may be called "branch".
  const bool has_more = !ahead.at_end() && !ahead.at(";") && !ahead.at(".");
  if ((has_kind || noun.is("reference")) && has_more && parser.accept("use")) return rest.use();
  return std::nullopt;
}

}  // namespace nunatak::sql
