// Upserts.

#include "rows/table/edits/keyed_writes.h"

#include <mutex>
#include <numeric>

#include "kernel/base/text.h"
#include "kernel/types/reserved_fields.h"
#include "kernel/types/values.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/spill/key_table.h"
#include "rows/spill/spool.h"
#include "rows/table/edits/kept_values.h"
#include "rows/table/edits/key.h"
#include "rows/table/edits/row_change.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace nunatak {
namespace {

// Keeps the rows, and gives a filter that all their keys pass.
Predicate take_in_unique(const BatchSource& rows, const Fields& fields, const Key& key,
                         Spool& spool, KeyTable& keys) {
  KeyFilter filter(key);
  int64_t first = 0;
  while (const Batch batch = rows()) {
    // Negated, so that the table keeps each key's first row.
    const auto number = [&](int64_t row) { return -(first + row); };
    const RowKeys batch_keys = key.of(batch, fields);
    keys.add(batch_keys, number);
    const std::vector<int64_t> found = keys.find(batch_keys);
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      if (found[row] == number(row)) continue;
      fail(kInvalidArgument, "rows {} and {} have the same key: {}", 1 - found[row],
           1 - number(row), key.describe(batch, fields, row));
    }
    filter.add(batch, fields);
    first += batch->num_rows();
    spool.add(batch);
  }
  return std::move(filter).finish(fields);
}

// In place of the id of a matched row that is the same as the incoming one.
constexpr int64_t kUnchanged = -2;

// The incoming rows' contents, by key, each as a hash of 64 bits.
class Contents {
 public:
  Contents(const Runtime& runtime, const Key& key, Fields columns, const BatchSource& rows)
      : key_(key), columns_(std::move(columns)), hashes_(runtime) {
    while (const Batch batch = rows()) {
      const RowKeys whole = leading_keys(batch, columns_.size());
      hashes_.add(key.of(batch, columns_), [&](int64_t row) { return hash_of(whole[row]); });
    }
  }

  const Fields& columns() const { return columns_; }

  // For rows whose first columns are those.
  std::vector<bool> are_same(const Batch& batch, const Fields& fields) const {
    const RowKeys whole = leading_keys(batch, columns_.size());
    const std::vector<int64_t> found = hashes_.find(key_.of(batch, fields));
    std::vector<bool> same(found.size());
    for (int64_t row = 0; row < batch->num_rows(); ++row)
      same[row] = found[row] == hash_of(whole[row]);
    return same;
  }

 private:
  static int64_t hash_of(std::string_view bytes) {
    return static_cast<int64_t>(XXH3_64bits(bytes.data(), bytes.size()));
  }

  const Key& key_;
  Fields columns_;
  KeyTable hashes_;
};

// Finds the table's rows that have one of `keys`, and with `deletes` deletes them. `matched`, if
// given, learns their keys and row ids. With `contents`, rows that would not change stay.
void match_keys(RowChange& change, const Predicate& filter, const Key& key, const KeyTable& keys,
                bool deletes, KeyTable* matched, KeptValues& kept, const Contents* contents) {
  Fields fields = contents != nullptr ? contents->columns() : key.fields;
  fields.insert(fields.end(), kept.columns().begin(), kept.columns().end());
  const bool has_ids = change.table().format_version > 2;
  if (has_ids) fields.push_back(reserved::row_id());
  std::mutex mutex;
  std::vector<bool> was_met;  // By the number of the upsert's row.
  const auto choose = [&](const Batch& batch, std::vector<uint8_t>& chosen) {
    const std::vector<int64_t> found = keys.find(key.of(batch, fields));
    std::vector<int64_t> numbers;
    std::unique_lock lock(mutex);
    for (size_t row = 0; row < chosen.size(); ++row) {
      chosen[row] = found[row] != KeyTable::kAbsent;
      if (chosen[row] == 0 || !deletes) continue;
      const size_t number = numbers.emplace_back(-found[row]);
      if (number >= was_met.size()) was_met.resize(2 * number + 1);
      if (was_met[number]) {
        fail(kInvalidArgument,
             "the table has more than one row with the key {}, and an upsert would leave only one",
             key.describe(batch, fields, static_cast<int64_t>(row)));
      }
      was_met[number] = true;
    }
    lock.unlock();
    if (matched == nullptr && kept.columns().empty()) return;
    const Batch rows = keep_rows(batch, chosen);
    if (!kept.columns().empty()) {
      std::vector<int> positions(kept.columns().size());
      std::iota(positions.begin(), positions.end(), key.fields.size());
      kept.add(unwrap(rows->SelectColumns(positions)), numbers);
    }
    if (matched == nullptr) return;
    const std::vector<int64_t> ids = row_ids_of(rows, fields);
    const std::vector<bool> same = contents != nullptr ? contents->are_same(rows, fields)
                                                       : std::vector<bool>(rows->num_rows());
    matched->add(key.of(rows, fields),
                 [&](int64_t row) { return same[row] ? kUnchanged : ids[row]; });
    for (size_t row = 0, at = 0; row < chosen.size(); ++row) {
      if (chosen[row] != 0 && same[at++]) chosen[row] = 0;
    }
    if (!deletes) std::ranges::fill(chosen, 0);
  };
  change.delete_chosen(change.plan(Command::kMerge, filter), fields, choose, true);
}

// The columns that the rows bring, and those that a partial upsert keeps.
std::pair<Fields, Fields> split_columns(const Fields& columns, const arrow::Schema& source,
                                        UpsertRules rules) {
  if (!rules.updates) return {columns, {}};
  const Fields named = from_arrow(source);
  Fields given;
  Fields kept;
  for (const Field& column : columns)
    (rules.partial && find_child(named, column.name) == nullptr ? kept : given).push_back(column);
  if (const std::string absent = first_absent(given, named); !absent.empty()) {
    Projection::by_name(source, columns);  // A misspelt name is the likelier fault.
    fail(kInvalidArgument, "an upsert replaces whole rows, and these lack {}{}", excerpt(absent),
         find_child(columns, absent) != nullptr ? "; a partial upsert keeps its values" : "");
  }
  return {given, kept};
}

WriteResult upsert_rows(Transaction::Impl& transaction, ArrowStream rows,
                        const std::vector<std::string>& key_names, const WriteOptions& options,
                        UpsertRules rules, UpsertCounts* counts) {
  RowChange change(transaction, options);
  Rows source = import_stream(std::move(rows));
  const Fields& columns = change.columns();
  const Key key(change.table().schema(), key_names, *source.schema);
  const bool has_ids = change.table().format_version > 2;
  const bool tells_apart = has_ids || counts != nullptr;
  auto [given, absent] = split_columns(columns, *source.schema, rules);
  KeptValues kept(change.context(), std::move(absent));
  Spool spool(*change.context().runtime);
  KeyTable matched(*change.context().runtime);
  {
    KeyTable keys(*change.context().runtime);
    const Predicate filter =
        take_in_unique(RowChange::conform(std::move(source), given), given, key, spool, keys);
    std::optional<Contents> contents;
    if (rules.skips_unchanged && rules.updates && kept.columns().empty())
      contents.emplace(*change.context().runtime, key, given, spool.read());
    match_keys(change, filter, key, keys, rules.updates, tells_apart ? &matched : nullptr, kept,
               contents ? &*contents : nullptr);
  }
  BatchSource whole = spool.read();
  if (!kept.columns().empty()) {
    given.insert(given.end(), kept.columns().begin(), kept.columns().end());
    whole = map_batches(kept.append_to(std::move(whole)),
                        [ordered = Projection::between(given, columns)](const Batch& batch) {
                          return ordered.apply(batch);
                        });
  }
  if (!tells_apart) return change.finish(columns, std::move(whole));

  Fields fields = columns;
  if (has_ids) fields.push_back(reserved::row_id());
  return change.finish(
      fields, in_usual_sizes(map_batches(std::move(whole), [&](const Batch& batch) {
        const std::vector<int64_t> ids = matched.find(key.of(batch, columns));
        std::vector<uint8_t> keep(ids.size());
        for (size_t row = 0; row < ids.size(); ++row) {
          const bool is_new = ids[row] == KeyTable::kAbsent;
          keep[row] = is_new ? rules.inserts : rules.updates && ids[row] != kUnchanged;
          if (counts != nullptr) (is_new ? counts->inserted : counts->updated) += keep[row];
        }
        return keep_rows(has_ids ? with_row_ids(batch, ids) : batch, keep);
      })));
}

}  // namespace

WriteResult Transaction::upsert(ArrowStream rows, const std::vector<std::string>& key,
                                const WriteOptions& options, const UpsertOptions& upsert) {
  return upsert_rows(*impl_, std::move(rows), key, options, {.partial = upsert.partial}, nullptr);
}

UpsertCounts upsert_by_rules(Transaction& transaction, ArrowStream rows,
                             const std::vector<std::string>& key, UpsertRules rules,
                             const WriteOptions& options) {
  if (!rules.updates && !rules.inserts) fail(kInvalidArgument, "an upsert must update or insert");
  UpsertCounts counts;
  upsert_rows(transaction.impl(), std::move(rows), key, options, rules, &counts);
  return counts;
}

}  // namespace nunatak
