#include "simulator/writer.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/commit/refs.h"
#include "kernel/metadata/evolution.h"
#include "simulator/imaginary_rows.h"

namespace nunatak::test {
namespace {

using enum Intent::Kind;

constexpr int kKeys = 12;
constexpr int kParts = 3;

const std::string& name_of(const Schema& schema, int id) {
  return find_field(schema.fields, id)->name;
}

Value random_part(Dice& dice) { return dice.one_in(6) ? Value() : Value(dice.below(kParts)); }

std::function<bool(const Record&)> has_key_of(const std::vector<Record>& records) {
  return [=](const Record& old) { return std::ranges::count(records, old.key, &Record::key) > 0; };
}

// Nothing if the request does not suit the table.
template <typename Request>
auto if_allowed(const Request& request) -> std::optional<decltype(request())> {
  try {
    return request();
  } catch (const Error& error) {
    if (error.code() == kIo || error.code() == kCorrupt) throw;
    return std::nullopt;
  }
}

}  // namespace

std::string random_partitioning(Dice& dice, const Schema& schema) {
  const std::string& key = name_of(schema, kKeyId);
  const std::string& part = name_of(schema, kPartId);
  return dice.pick<std::string>({"", part, str("bucket(2, {})", key), str("truncate(6, {})", key),
                                 str("{}, truncate(6, {})", part, key)});
}

Writer::Writer(Shared shared, Context context, const std::shared_ptr<CatalogBackend>& catalog,
               const TableName& name)
    : shared_(shared),
      dice_(shared.dice),
      context_(std::move(context)),
      pending_(context_, catalog, name, catalog->load(name).value()) {}

void Writer::add_step() {
  // Maintenance never follows other changes in a transaction.
  if (table().head() != nullptr && steps_.empty() && dice_.one_in(4)) return maintain();
  const int roll = table().head() == nullptr ? 0 : dice_.below(20);
  if (roll < 15) return write_rows();
  if (roll < 17) return change_definition();
  roll < 19 ? move_ref() : pick_snapshot();
}

void Writer::add(Intent intent, Updates updates, std::optional<FileChange> change) {
  const bool adds_snapshot = change.has_value();
  if (change && shared_.disabled_rule) change->guard.rules.erase(*shared_.disabled_rule);
  pending_.add(std::move(updates), std::move(change));
  if (adds_snapshot) {
    intent.kind = kSnapshot;
    intent.snapshot_id = table().snapshots.back()->id;
    if (intent.staged_only && shared_.unpublished) shared_.unpublished->insert(intent.snapshot_id);
  }
  steps_.push_back(std::move(intent));
}

std::vector<Record> Writer::new_records() {
  std::vector<Record> records(1 + dice_.below(5));
  for (Record& record : records) {
    record = {dice_.below(kKeys), random_part(dice_), dice_.unique(), dice_.unique()};
  }
  return records;
}

void Writer::write_rows() {
  Intent intent{.ref = dice_.one_in(6) ? "side" : kMainBranch, .staged_only = dice_.one_in(12)};
  ChangeBuilder builder(shared_.contents, dice_, context_, pending_.current(), intent.ref);
  FileChange& change = builder.change;
  change.staged_only = intent.staged_only;
  Meaning& meaning = intent.meaning;
  const int roll = table().head() == nullptr ? 0 : dice_.below(16);
  if (roll < 3) {
    intent.description = "append";
    intent.is_blind = intent.ref == kMainBranch;
    builder.insert(meaning.inserts = new_records());
  } else if (roll < 5 && table().format_version > 1) {
    intent.description = "equality deletes";
    const std::vector<Record> records = new_records();
    meaning.deletes = has_key_of(records);
    builder.delete_by_equality(records);
    if (dice_.one_in(2)) builder.insert(meaning.inserts = records);
  } else if (roll < 8) {
    change.is_compaction = true;
    change.guard.rules = rules_for({});
    intent.description = roll == 7 ? "compact deletes" : "compact data";
    roll == 7 ? builder.compact_deletes() : builder.compact_data();
  } else {
    change_rows(builder, intent);
  }
  if (change.added.empty() && change.removed.empty()) return;
  if (!change.guard.rules.empty() && (!change.is_compaction || !builder.rewritten.empty()))
    add_resolver(builder, meaning);
  intent.copies_rows_without_ids = builder.copies_rows_without_ids;
  intent.description += str(" on {}{}", intent.ref, intent.staged_only ? ", staged" : "");
  add(std::move(intent), std::move(builder.updates), std::move(change));
}

// Some writers have none, as those that use the kernel alone.
void Writer::add_resolver(ChangeBuilder& builder, const Meaning& meaning) {
  if (dice_.one_in(5)) return;
  auto rows = std::make_shared<ImaginaryRows>(shared_.contents, dice_, context_, shared_.tally);
  rows->is_read = meaning.reads ? meaning.reads : meaning.deletes;
  builder.change.resolver = std::make_shared<Resolver>(
      context_, std::move(rows), std::move(builder.deleted_rows), builder.rewritten);
}

void Writer::maintain() {
  ChangeBuilder builder(shared_.contents, dice_, context_, pending_.current(), kMainBranch);
  FileChange& change = builder.change;
  const std::string kind =
      dice_.pick({"rewrite data files", "rewrite data files", "rewrite position deletes",
                  "convert equality deletes", "regroup manifests"});
  change.is_compaction = kind != "convert equality deletes";
  if (kind == "regroup manifests") {
    change.regrouped_spec = table().specs[dice_.below(table().specs.size())].id;
  } else {
    change.guard.rules = rules_for({});
    if (kind == "rewrite data files") builder.rewrite_data_files();
    if (kind == "rewrite position deletes") builder.rewrite_position_deletes();
    if (kind == "convert equality deletes") builder.convert_equality_deletes();
    if (change.removed.empty()) return;
    if (!builder.rewritten.empty()) add_resolver(builder, {});
  }
  add({.description = kind, .copies_rows_without_ids = builder.copies_rows_without_ids}, {},
      std::move(change));
}

void Writer::change_rows(ChangeBuilder& builder, Intent& intent) {
  Meaning& meaning = intent.meaning;
  Guard& guard = builder.change.guard;
  const std::string kind = dice_.pick(
      {"delete", "delete", "update", "update", "upsert", "overwrite", "dynamic overwrite"});
  if (kind != "delete" && kind != "update") meaning.inserts = new_records();
  if (kind == "upsert") {
    std::vector<Value> keys;
    for (const Record& record : meaning.inserts) keys.emplace_back(record.key);
    guard.filter = is_one_of(find_path(table().schema().fields, kKeyId), keys);
    meaning.deletes = has_key_of(meaning.inserts);
  } else if (kind == "dynamic overwrite") {
    builder.change.replaces_partitions = true;
    guard.partitions.emplace();
    for (const Record& record : meaning.inserts)
      guard.partitions->insert(partition_key_of(table(), record));
    meaning.deletes = [read = pending_.current(), replaced = *guard.partitions](const Record& old) {
      return replaced.contains(partition_key_of(*read, old));
    };
  } else {
    choose_rows(builder, meaning);
  }
  if (kind == "update") {
    meaning.updates = [part = random_part(dice_), salt = dice_.unique()](Record record) {
      record.part = part;
      record.version ^= salt;
      return record;
    };
  }
  const bool serializable = dice_.one_in(2);
  const bool merge_on_read =
      table().format_version > 1 && !kind.ends_with("overwrite") && !dice_.one_in(3);
  meaning.needs_all_it_read = kind == "update" || kind == "upsert";
  guard.rules = rules_for(
      {.is_serializable = serializable, .writes_what_it_read = meaning.needs_all_it_read});
  if (serializable && kind == "upsert" && dice_.one_in(2)) {
    // As a MERGE whose clause for matched rows has a condition.
    guard.rules.insert(ConflictRule::kReadRowsGone);
    meaning.reads = meaning.deletes;
    meaning.deletes = [reads = meaning.reads](const Record& old) {
      return reads(old) && old.version % 2 == 0;
    };
  }
  std::set<int64_t> versions = builder.change_rows(meaning, merge_on_read);
  meaning.versions_seen = builder.versions_seen;
  if (!serializable) meaning.versions_read = std::move(versions);
  intent.description = str("{} {} {}", serializable ? "serializable" : "snapshot-isolated",
                           merge_on_read ? "merge-on-read" : "copy-on-write", kind);
}

void Writer::choose_rows(ChangeBuilder& builder, Meaning& meaning) {
  const Schema& schema = table().schema();
  const Column key = col(name_of(schema, kKeyId));
  const Column part = col(name_of(schema, kPartId));
  const int low = dice_.below(kKeys);
  const Value wanted = random_part(dice_);
  Expression filter;
  if (dice_.one_in(2)) {
    const int high = low + dice_.below(5);
    filter = key >= low && key <= high;
    meaning.deletes = [=](const Record& record) { return record.key >= low && record.key <= high; };
  } else {
    filter = (wanted.is_null() ? part.is_null() : part == wanted.integer()) && key >= low / 2;
    meaning.deletes = [=](const Record& record) {
      return record.part == wanted && record.key >= low / 2;
    };
  }
  builder.change.guard.filter = bind_filter(filter, schema.fields);
}

void Writer::change_definition() {
  const Schema& schema = table().schema();
  const int roll = dice_.below(5);
  if (roll < 2) {
    const std::string terms = random_partitioning(dice_, schema);
    return add({.description = "partition by " + terms},
               {update::AddSpec{parse_spec(table(), schema, terms)}, update::SetDefaultSpec{}});
  }
  if (roll == 2) {
    const int version = std::min(table().format_version + 1, kNewestFormatVersion);
    return add({.description = str("upgrade to v{}", version)},
               {update::UpgradeFormatVersion{version}});
  }
  const std::string& column = name_of(schema, dice_.pick({kKeyId, kPartId}));
  const std::string fresh = str("c{}", dice_.unique());
  const SchemaChange change = dice_.pick<SchemaChange>(
      {RenameColumn{column, fresh}, WidenColumn{column, TypeId::kLong},
       schema.fields.size() > 3 ? SchemaChange(DropColumn{schema.fields.back().name})
                                : AddColumn{fresh, TypeId::kString}});
  add({.description = "change the schema"}, evolve_schema(table(), {change}, false));
}

void Writer::move_ref() {
  const auto line = table().ancestry(table().head());
  const int64_t ancestor = line[dice_.below(std::min<size_t>(line.size(), 3))]->id;
  Intent intent{.kind = kSetRef, .ref = "side", .snapshot_id = ancestor};
  const auto updates = if_allowed([&] {
    switch (dice_.below(6)) {
      case 0:
        intent.description = "roll back";
        intent.ref = kMainBranch;
        return roll_back(table(), ancestor);
      case 1:
        intent = {.kind = kDropRef, .description = "drop side", .ref = "side"};
        return drop_ref(table(), "side", false);
      case 2:
      case 3:
        intent.ref = dice_.pick({"side", "tag"});
        intent.description = "set " + intent.ref;
        return create_ref(table(), intent.ref, intent.ref == "tag",
                          {.snapshot_id = ancestor, .replace = true});
      default:
        std::string to = kMainBranch;
        if (dice_.one_in(2)) std::swap(intent.ref, to);
        intent.kind = kFastForward;
        intent.description = "fast-forward " + intent.ref;
        intent.snapshot_id = find_ref(table(), to).snapshot_id;
        return fast_forward(table(), intent.ref, to);
    }
  });
  if (updates) add(std::move(intent), *updates);
}

void Writer::pick_snapshot() {
  const auto line = table().ancestry(table().head());
  std::vector<const Snapshot*> elsewhere;
  for (const auto& snapshot : pending_.base().snapshots) {
    if (shared_.unpublished ? shared_.unpublished->contains(snapshot->id)
                            : std::ranges::count(line, snapshot->id, &Snapshot::id) == 0)
      elsewhere.push_back(snapshot.get());
  }
  if (elsewhere.empty()) return;
  const Snapshot& source = *elsewhere[dice_.below(elsewhere.size())];
  if (shared_.unpublished) shared_.unpublished->erase(source.id);
  auto picked = if_allowed([&] { return cherry_pick(context_, pending_.current(), source); });
  if (!picked || std::holds_alternative<RowReplay>(*picked)) return;
  Intent intent{.kind = kFastForward,
                .description = str("cherry-pick {}", source.id),
                .snapshot_id = source.id};
  if (const Updates* updates = std::get_if<Updates>(&*picked))
    return add(std::move(intent), *updates);
  intent.meaning = shared_.model.meaning_of(source);
  intent.copies_rows_without_ids = source.operation != "append";
  add(std::move(intent), {}, std::get<FileChange>(std::move(*picked)));
}

}  // namespace nunatak::test
