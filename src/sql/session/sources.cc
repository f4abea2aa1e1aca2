// What a name or a call in a FROM clause reads.

#include "kernel/base/bytes.h"
#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "rows/load/file_rows.h"
#include "sql/session/binder.h"
#include "sql/session/naming/information_schema.h"
#include "sql/session/relations.h"

namespace nunatak::sql {
namespace {

bool looks_like_file(const Parts& parts) {
  const std::string ending = to_lower(split(parts.back(), '.').back());
  constexpr std::string_view kEndings[] = {"csv",   "tsv",    "parquet", "json",
                                           "jsonl", "ndjson", "gz",      "zst"};
  return (parts.size() > 1 || ending.size() < parts[0].size()) &&
         std::ranges::count(kEndings, ending) > 0;
}

// As in Spark, text is a snapshot's id before it is the name of a ref.
ScanOptions version_named(const Table& table, const std::string& text) {
  const auto id = parse_number<int64_t>(text);
  const bool is_id = id && (table.impl().state.metadata->find_snapshot(*id) != nullptr ||
                            !table.refs().contains(text));
  if (text.empty()) fail(kInvalidArgument, "a version cannot be empty or NULL");
  return is_id ? ScanOptions{.snapshot_id = id} : ScanOptions{.ref = text};
}

ScanOptions version_in_suffix(const std::string& suffix) {
  for (const std::string_view prefix : {"branch_", "tag_"}) {
    if (suffix.starts_with(prefix) && suffix != prefix)
      return {.ref = suffix.substr(prefix.size())};
  }
  const auto number = parse_number<int64_t>(suffix.substr(suffix.rfind('_') + 1));
  if (!number) fail(kInvalidArgument, "{} names no version", excerpt(suffix));
  return suffix.starts_with("snapshot_id_") ? ScanOptions{.snapshot_id = number}
                                            : ScanOptions{.as_of_ms = number};
}

}  // namespace

ScanOptions Binder::version_of(const Table& table, const std::optional<TimeTravel>& when) {
  if (!when) {
    const std::string& branch = session_.settings.wap_branch;
    return {.ref = table.refs().contains(branch) ? branch : ""};
  }
  Literal given = evaluate(when->expression);
  if (!when->by_time) return version_named(table, given.text);
  if (given.kind == Literal::Kind::kNull) fail(kInvalidArgument, "a time cannot be NULL");
  if (given.type.id == TypeId::kInt || given.type.id == TypeId::kLong) {
    const int64_t seconds = given.value.integer();
    if (seconds < 0 || seconds > 99'999'999'999)
      fail(kInvalidArgument, "{} is not a time in seconds since 1970", seconds);
    return {.as_of_ms = seconds * 1000};
  }
  const Field time{.name = "AS OF", .type = TypeId::kTimestampTz};
  const Value microseconds = evaluate_as(constant(given.type, given.value), time);
  return {.as_of_ms = floor_div<int64_t>(microseconds.integer(), 1000)};
}

std::shared_ptr<const Relation> Binder::relation_of(const Found& found,
                                                    const std::optional<TimeTravel>& when) {
  const Table& table = found.table.value();
  const auto reads = session_.workspace.reads_of(found.name);
  if (found.suffix.empty())
    return queried_relation(table, version_of(table, when), reads, *session_.kept);
  if (is_metadata_table(found.suffix)) {
    return metadata_relation(table, found.suffix, version_of(table, when));
  }
  if (equals_ignoring_case(found.suffix, "changes")) {
    return changes_relation(table, {.scan = version_of(table, when), .pair_updates = false});
  }
  if (when)
    fail(kInvalidArgument, "{} is a version already, so it takes no AS OF", excerpt(found.suffix));
  return queried_relation(table, version_in_suffix(found.suffix), reads, *session_.kept);
}

bool Binder::is_in_stored_view() const {
  return std::ranges::any_of(open_views_, [](const ViewId& view) { return view.first != nullptr; });
}

Tokens Binder::source_named(const Name& name, const std::optional<TimeTravel>& when) {
  const Tokens source = new_source_named(name, when);
  note_written(name.parts, source, false);
  return source;
}

Tokens Binder::new_source_named(const Name& name, const std::optional<TimeTravel>& when) {
  const Parts& parts = name.parts;
  // A stored view outlives the session, so it cannot see the session's own.
  const bool in_stored_view = is_in_stored_view();
  const auto temporary = parts.size() == 1 && !in_stored_view
                             ? session_.temporary_views.find(to_lower(parts[0]))
                             : session_.temporary_views.end();
  const bool is_temporary = temporary != session_.temporary_views.end();
  if (stored_scope_ && scope_ == &*stored_scope_ && parts.size() == 1 &&
      (temporary_named(session_, parts) || session_.temporary_views.contains(to_lower(parts[0]))) &&
      find_object(session_, *scope_, parts)) {
    fail(kInvalidArgument,
         "{} is temporary, which a stored view cannot read; name the namespace of the stored one",
         excerpt(parts[0]));
  }
  const std::tuple<const CatalogBackend*, bool, std::string> key(
      scope_->catalog.impl().backend.get(), in_stored_view,
      spell_name({scope_->catalog_name, format_name(scope_->space), format_name(parts),
                  is_spark() ? "spark" : ""}));
  if (const auto known = known_sources_.find(key); known != known_sources_.end() && !when) {
    return known->second;
  }
  if (session_.find_frame && parts.size() == 1 && !in_stored_view && !is_temporary &&
      !temporary_named(session_, parts)) {
    auto& relation = session_.kept->frames[parts[0]];
    auto frame = relation ? std::nullopt : session_.find_frame(parts[0]);
    if (frame && (frame->hides_table || !find_object(session_, *scope_, parts)))
      relation = frame_relation(parts[0], std::move(*frame), *session_.runtime);
    if (relation && when) fail(kInvalidArgument, "a data frame cannot be read AS OF a version");
    if (relation) return known_sources_[key] = add_source(relation, parts[0]);
  }
  if (const auto listing = when ? nullptr : information_schema(session_, *scope_, parts))
    return known_sources_[key] = add_source(listing, parts.back());
  const std::string format = to_lower(parts[0]);  // As in Spark's parquet.`folder/file`.
  const bool names_format =
      parts.size() == 2 && (format == "parquet" || format == "csv" || format == "json");
  if (names_format && parts[1].find_first_of("./") != std::string::npos &&
      !find_object(session_, *scope_, parts)) {
    return format == "parquet" ? sql("read_parquet") + in_parentheses(string_token(parts[1]))
                               : source_of_file(parts[1], format);
  }
  if (!is_temporary && looks_like_file(parts) && !find_object(session_, *scope_, parts)) {
    return source_of_file(join(parts, "."));
  }
  const auto found =
      is_temporary ? std::nullopt : std::optional(require_object(session_, *scope_, parts));
  if (when && !(found && found->table))
    fail(kInvalidArgument, "a view cannot be read AS OF a version");
  Query::Source source = !found ? Query::Source(expand_temporary(parts[0], temporary->second))
                         : found->view ? Query::Source(expand_view(*found))
                                       : Query::Source(relation_of(*found, when));
  Tokens tokens = add_source(std::move(source), parts.back());
  if (!when) known_sources_[key] = tokens;
  return tokens;
}

Tokens Binder::source_of_file(const std::string& path, const std::string& format) {
  if (is_in_stored_view()) refuse_in_stored_view(path);
  if (format.empty() && !is_read_as_loaded(scope_->catalog.impl().context, path))
    return string_token(path);
  Tokens& known = known_sources_[{nullptr, false, format + ":" + path}];
  if (known.empty()) {
    const std::string_view file = file_name_of(path);
    known = add_source(file_relation(scope_->catalog.impl().context, path, format, *session_.kept),
                       std::string(file.substr(0, std::max<size_t>(1, file.find('.')))));
  }
  return known;
}

std::optional<Tokens> Binder::source_called(const Name& function, TokenSpan arguments) {
  const std::string name = to_lower(join(function.parts, "."));
  if (name == "iceberg_scan") {
    if (is_in_stored_view()) refuse_in_stored_view(name);
    const Arguments given = evaluate_arguments(
        arguments, name,
        "path string not null, allow_moved_paths boolean, snapshot_from_id long, "
        "snapshot_from_timestamp timestamptz");
    const Table table =
        scope_->catalog.open_path(given.text("path"), given.flag("allow_moved_paths"));
    const ScanOptions version{.snapshot_id = given.integer("snapshot_from_id"),
                              .as_of_ms = given.milliseconds("snapshot_from_timestamp")};
    return add_source(queried_relation(table, version, nullptr, *session_.kept), name);
  }
  if (name != "table_changes") return std::nullopt;
  const Arguments given =
      evaluate_arguments(arguments, name,
                         "table string not null, since long, until string, "
                         "identifier_columns list<string>, compute_updates boolean");
  const Found found = require_object(session_, *scope_, given.table_name());
  if (!found.table || !found.suffix.empty()) fail(kInvalidArgument, "only a table has changes");
  ChangesOptions options{.pair_updates = given.flag("compute_updates", true),
                         .key = given.texts("identifier_columns")};
  if (!given["until"].is_null()) options.scan = version_named(*found.table, given.text("until"));
  options.scan.since_snapshot_id = given.integer("since");
  return add_source(changes_relation(*found.table, options), name);
}

}  // namespace nunatak::sql
