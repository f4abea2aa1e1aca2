// Random transactions, checked against a model at every snapshot. NUNATAK_SEEDS runs more of them.
#include <ranges>

#include "kernel/base/text.h"
#include "kernel/types/reserved_fields.h"
#include "nunatak/maintenance.h"
#include "rows/table/history_model.h"
#include "rows/table/impl.h"

namespace nunatak::test {
namespace {

using enum TypeId;

const std::vector<std::string> kLayouts{"", "kind", "bucket(3, id)", "truncate(10, id), kind"};

class RandomHistory {
 public:
  explicit RandomHistory(uint64_t seed)
      : random_(seed),
        lake_("id long not null, kind string, n int, point struct<x: float, tags: list<int>>",
              random_.pick(kLayouts),
              {{"format-version", std::to_string(1 + seed % 3)},
               {"commit.manifest.min-count-to-merge", "4"}},
              seed) {
    lake_.runtime->set_threads(seed % 4 == 0 ? 3 : 1);
    if (seed % 5 == 0) lake_.runtime->set_memory(16 << 10);
  }

  void run(int transactions) {
    while (transactions-- > 0 && !testing::Test::HasFailure()) {
      const size_t first = history_.size();
      lake_.change([&](Transaction& tx) {
        for (int64_t steps = 1 + random_.below(3); steps > 0; --steps) step(tx);
      });
      history_.end_transaction();
      const Table table = random_.one_in(3) ? maintain() : lake_.table();
      SCOPED_TRACE(log_);
      EXPECT_TRUE(same_rows(read(table.scan()), records_of(rows_, table.schema().fields)));
      for (size_t place = first; place < history_.size(); ++place)
        history_.check(table, place, random_);
    }
    SCOPED_TRACE(log_);
    const Table table = lake_.observer().table("db.t");
    for (size_t place = 0; place < history_.size() && !testing::Test::HasFailure(); place += 3) {
      history_.check(table, place, random_);
    }
    check_cleaning();
  }

 private:
  // The model's rows stay as they are, and so does their lineage.
  Table maintain() {
    const Table before = lake_.table();
    table_ = before.impl().state.metadata;
    RewriteOptions options{.options = {{"min-input-files", "2"},
                                       {"rewrite-all", random_.one_in(2) ? "true" : "false"}}};
    const int64_t roll = random_.below(6);
    note(str("maintenance of kind {}", roll));
    if (roll == 0) rewrite_manifests(before);
    if (roll == 1) convert_equality_deletes(before);
    if (roll == 2) rewrite_position_delete_files(before, options);
    if (roll > 2) {
      if (random_.one_in(3)) options.where = some_filter().expression;
      options.sort_order = random_.pick<std::string>({"", "", "id DESC", "zorder(kind, id)"});
      options.options["partial-progress.enabled"] = random_.one_in(3) ? "true" : "false";
      options.options["use-starting-sequence-number"] = random_.one_in(4) ? "false" : "true";
      rewrite_data_files(before, options);
    }
    Table after = lake_.table();
    for (const Snapshot& made : after.snapshots() | std::views::drop(table_->snapshots.size())) {
      log_ += str(" => snapshot {}", history_.size());
      history_.add(made.id, fields(), rows_);
      history_.end_transaction();
    }
    return after;
  }

  void check_cleaning() {
    const int64_t now_ms = lake_.runtime->now_ms();
    expire_snapshots(lake_.table(),
                     {.older_than_ms = now_ms, .retain_last = 5, .clean_expired_metadata = true});
    EXPECT_EQ(remove_orphan_files(lake_.table(),
                                  {.older_than_ms = now_ms, .allow_short_retention = true}),
              std::vector<std::string>());
    const Table table = lake_.observer().table("db.t");
    for (size_t place = history_.size() - table.snapshots().size(); place < history_.size();
         ++place)
      history_.check_rows(table, place);
  }

  void step(Transaction& tx) {
    const MetadataPtr before = table_ = tx.table().impl().state.metadata;
    using Step = void (RandomHistory::*)(Transaction&);
    const Step chosen =
        random_.pick<Step>({&RandomHistory::append, &RandomHistory::append, &RandomHistory::append,
                            &RandomHistory::overwrite, &RandomHistory::overwrite_partitions,
                            &RandomHistory::erase, &RandomHistory::erase, &RandomHistory::update,
                            &RandomHistory::update, &RandomHistory::upsert, &RandomHistory::upsert,
                            &RandomHistory::apply_changes, &RandomHistory::change_schema,
                            &RandomHistory::change_settings, &RandomHistory::change_settings});
    try {
      (this->*chosen)(tx);
    } catch (const Error& error) {
      FAIL() << log_ << "\n" << error.what();
    }
    const auto head = tx.table().current_snapshot();
    if (!head || (before->head() != nullptr && before->head()->id == head->id)) return;
    log_ += str(" => snapshot {}", history_.size());
    history_.add(head->id, fields(), rows_);
  }

  void note(const std::string& text) { log_ += "\n" + printable(text); }
  const Fields& fields() const { return table_->schema().fields; }
  RandomFilter some_filter() { return random_.filter(fields(), records_of(rows_, fields()), 1); }
  Value some_kind() { return random_.pick<Value>({"a", "b", "c", kNull}); }

  // With distinct ids, which may be in the table already.
  Records some_rows(bool may_exist) {
    std::set<int64_t> ids;
    for (int64_t count = random_.below(9); count > 0; --count) {
      ids.insert(may_exist && !random_.one_in(3) ? random_.below(next_id_ + 1) : next_id_);
      next_id_ = std::max(next_id_, *ids.rbegin() + 1);
    }
    Records rows;
    for (const int64_t id : ids) {
      Row& row = rows.emplace_back(random_.row(fields()));
      row[0] = id;
      row[1] = some_kind();
    }
    return rows;
  }

  void put(const Records& rows) {
    for (const Row& row : rows) {
      const auto [place, is_new] = rows_.try_emplace(row[0].integer());
      if (is_new) place->second.identity = ++identities_;
      place->second.written_in = history_.size();
      for (size_t i = 0; i < fields().size(); ++i) place->second.values[fields()[i].id] = row[i];
    }
  }

  int64_t remove_if(const std::function<std::optional<bool>(const Row&)>& test) {
    return std::erase_if(
        rows_, [&](const auto& entry) { return test(entry.second.as(fields())) == true; });
  }

  void expect_result(const WriteResult& result, size_t added, int64_t deleted) const {
    EXPECT_EQ(result.rows_added, added) << log_;
    EXPECT_EQ(result.rows_deleted, deleted) << log_;
  }

  void append(Transaction& tx) {
    const Records rows = some_rows(false);
    note(str("append {} rows", rows.size()));
    expect_result(tx.append(stream_of(fields(), rows, 3)), rows.size(), 0);
    put(rows);
  }

  void overwrite(Transaction& tx) {
    const RandomFilter filter = some_filter();
    const Records rows = some_rows(false);
    note("overwrite " + filter.text);
    expect_result(tx.overwrite(filter.expression, stream_of(fields(), rows)), rows.size(),
                  remove_if(filter.truth));
    put(rows);
  }

  void overwrite_partitions(Transaction& tx) {
    const Records rows = some_rows(false);
    note(str("overwrite the partitions of {} rows", rows.size()));
    tx.overwrite_partitions(stream_of(fields(), rows));
    const auto partition = [&](const Row& row) {
      return partition_of(*table_, table_->spec(), row);
    };
    remove_if(
        [&](const Row& row) { return std::ranges::count(rows, partition(row), partition) > 0; });
    put(rows);
  }

  void erase(Transaction& tx) {
    if (random_.one_in(10)) {
      note("truncate");
      return expect_result(tx.truncate(), 0, remove_if([](const Row&) { return true; }));
    }
    const RandomFilter filter = some_filter();
    note("delete " + filter.text);
    expect_result(tx.delete_where(filter.expression), 0, remove_if(filter.truth));
  }

  void update(Transaction& tx) {
    const RandomFilter filter = some_filter();
    const size_t place = 1 + random_.below(std::ssize(fields()) - 1);
    const Field& column = fields()[place];
    const Field& target = column.type.is_nested() ? column.type.fields[0] : column;
    const Value value = place == 1 ? some_kind() : random_.value(target);
    const std::string name = dotted_name(find_path(fields(), target.id));
    note(str("update {} where {}", name, filter.text));
    Records rows = filter.passing(records_of(rows_, fields()));
    for (Row& row : rows) {
      const bool had_struct = &target != &column && !row[place].is_null();
      row[place] =
          &target == &column ? value : Value(Row{value, had_struct ? row[place].list()[1] : kNull});
    }
    const Literal literal = value.is_null() ? Literal() : Literal(target.type, value);
    expect_result(tx.update(filter.expression, {{name, literal}}), rows.size(), std::ssize(rows));
    put(rows);
  }

  void upsert(Transaction& tx) {
    const Records rows = some_rows(true);
    note(str("upsert {} rows", rows.size()));
    const auto matched = std::ranges::count_if(
        rows, [&](const Row& row) { return rows_.contains(row[0].integer()); });
    expect_result(tx.upsert(stream_of(fields(), rows, 3), {"id"}), rows.size(), matched);
    put(rows);
  }

  void apply_changes(Transaction& tx) {
    const bool by_equality = table_->format_version > 1 && random_.one_in(2);
    Records changes = some_rows(true);
    for (Row& row : some_rows(true)) changes.push_back(std::move(row));
    note(str("apply {} changes{}", changes.size(), by_equality ? " by equality" : ""));
    std::map<int64_t, const Row*> last;
    for (Row& change : changes) {
      const bool is_delete = random_.one_in(3);
      change.emplace_back(is_delete ? "DELETE" : random_.one_in(2) ? "INSERT" : "UPDATE_AFTER");
      last[change[0].integer()] = is_delete ? nullptr : &change;
    }
    for (const auto& [id, change] : last) {
      // An equality delete cannot keep a row's lineage.
      if (change == nullptr || by_equality) rows_.erase(id);
      if (change != nullptr) put({*change});
    }
    Fields given = fields();
    given.push_back(reserved::change_type());
    tx.apply_changes(stream_of(given, changes, 3), {"id"}, {}, {by_equality});
  }

  void change_schema(Transaction& tx) {
    const Field& field = fields()[2 + random_.below(std::ssize(fields()) - 2)];
    const std::string new_name = str("c{}", random_.below(4));
    if (random_.one_in(3) && fields().size() > 3) {
      note("drop " + field.name);
      tx.update_schema({DropColumn{field.name}});
    } else if (field.type.id == kInt && random_.one_in(2)) {
      note("widen " + field.name);
      tx.update_schema({WidenColumn{field.name, kLong}});
    } else if (find_child(fields(), new_name) != nullptr) {
      note("move " + field.name);
      tx.update_schema({MoveColumn{field.name, "kind"}});
    } else if (random_.one_in(3)) {
      note("rename " + field.name);
      tx.update_schema({RenameColumn{field.name, new_name}});
    } else {
      note("add " + new_name);
      const Literal initial = table_->format_version == 3 ? Literal(7) : Literal();
      tx.update_schema({AddColumn{.name = new_name, .type = kInt, .default_value = initial}});
    }
  }

  void change_settings(Transaction& tx) {
    if (random_.one_in(3)) {
      const std::string layout = random_.pick(kLayouts);
      note("partition by " + layout);
      return tx.set_partitioning(layout);
    }
    if (random_.one_in(5)) {
      note("sort");
      return tx.set_sort_order("kind DESC, id");
    }
    const int version = std::min(table_->format_version + (random_.one_in(3) ? 1 : 0), 3);
    const std::string mode = version == 1 || random_.one_in(3) ? "copy-on-write" : "merge-on-read";
    const std::string format = random_.pick(kFormats);
    note(str("v{} {} {}", version, mode, format));
    tx.set_properties(write_mode(version, mode, format));
  }

  RandomValues random_;
  Lake lake_;
  MetadataPtr table_;  // As it was before the present step.
  ModelRows rows_;
  HistoryModel history_;
  int64_t next_id_ = 0;
  int identities_ = 0;
  std::string log_;
};

TEST(Model, RandomTransactions) {
  const char* asked = std::getenv("NUNATAK_SEEDS");
  const int seeds = asked != nullptr ? parse_number<int>(asked).value() : 15;
  for (int seed = 1; seed <= seeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(str("seed {}", seed));
    EXPECT_NO_THROW(RandomHistory(seed).run(14));
  }
}

}  // namespace
}  // namespace nunatak::test
