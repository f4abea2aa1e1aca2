// Random tables and filters: a plan must give exactly the rows that testing each row gives.
#include <random>

#include "kernel/expr/evaluator.h"
#include "kernel/types/transforms.h"
#include "kernel/types/value_text.h"
#include "kernel/types/values.h"
#include "support/expectations.h"
#include "support/memory_table.h"

namespace nunatak::test {
namespace {

struct Domain {
  const char* type;
  std::vector<const char*> values;  // Crowded around where transforms and bounds go wrong.
  const char* wider = nullptr;
};

const std::vector<const char*> kMoments{
    "1677-09-22 00:00",           "1968-12-31 23:59:59.999999", "1969-01-01 00:00:00.999999",
    "1969-11-30 22:30",           "1969-12-31 23:00",           "1969-12-31 23:59:59.999999",
    "1970-01-01 00:00",           "1970-01-01 00:59:59.999999", "1970-01-01 01:00",
    "2024-02-29 23:59:59.999999", "2024-03-01 00:00",           "2262-04-11 00:00"};

const Domain kDomains[] = {
    {"boolean", {"false", "true"}},
    {"int",
     {"-2147483648", "-2147483646", "-4", "-3", "-1", "0", "1", "2", "3", "2147483646",
      "2147483647"},
     "long"},
    {"long",
     {"-9223372036854775808", "-2147483649", "-1", "0", "2", "3", "2147483647",
      "9223372036854775807"}},
    {"float", {"-Infinity", "-1.5", "-0.0", "0.0", "1e-40", "1.1", "Infinity", "NaN"}, "double"},
    {"decimal(4,2)",
     {"-99.99", "-1.28", "-0.03", "-0.01", "0", "0.02", "0.03", "1.28", "99.99"},
     "decimal(20,2)"},
    {"date",
     {"0001-01-01", "1968-12-31", "1969-12-01", "1969-12-31", "1970-01-01", "1970-02-01",
      "9999-12-31"}},
    {"time", {"00:00", "12:00", "23:59:59.999999"}},
    {"timestamp", kMoments},
    {"timestamp",
     {"-290000-01-01 00:00", "-240000-01-01 00:00", "1970-01-01 00:00", "+240000-01-01 00:00",
      "+294000-01-01 00:00"}},
    {"timestamptz_ns", kMoments},
    {"string",
     {"", "a", "ab", "abc", "abcd", "abd", "b", "é", "éé😀é",
      "\U0010FFFF\U0010FFFF\U0010FFFF\U0010FFFF"}},
    {"binary", {"", "00", "0000", "00FFFF", "00FFFF01", "01", "7F", "80", "FFFFFF", "FFFFFFFF"}},
    {"uuid",
     {"10000000000000000000000000000000", "70000000000000000000000000000000",
      "f0000000000000000000000000000000"}},
};

// A filter, with its meaning worked out apart from binding. Unset is SQL's unknown.
struct Filter {
  Expression expression;
  std::function<std::optional<bool>(const Row&)> truth;
};

class RandomTable {
 public:
  explicit RandomTable(int seed)
      : random_(seed),
        domains_{&kDomains[seed % std::size(kDomains)], &kDomains[below(std::size(kDomains))]},
        table_(str("c0 {}, c1 {}", domains_[0]->type, domains_[1]->type), "",
               {{"format-version", "3"},
                {"commit.manifest.min-count-to-merge", below(2) == 0 ? "2" : "100"}}) {
    for (int commit = 0; commit < 6; ++commit) {
      if (commit % 3 == 0) repartition();
      if (commit == 4 && domains_[0]->wider != nullptr)
        table_.evolve({WidenColumn{"c0", Type::parse(domains_[0]->wider)}});
      append();
    }
    metadata_ = table_.metadata();
  }

  void check_a_filter(const std::shared_ptr<PruningStats>& stats, int& whole_files) {
    const Filter filter = random_filter(2);
    const PlanRequest request{table_.context, metadata_,
                              bind_filter(filter.expression, metadata_->schema().fields), stats};
    std::map<std::string, Predicate> residuals;
    for (const TaskPtr& task : collect(plan_snapshot(request, metadata_->head()))) {
      residuals[task->entry.file.path] = task->residual;
      whole_files += task->residual.is_true();
    }
    for (const auto& [path, rows] : files_) {
      const Predicate residual =
          residuals.contains(path) ? residuals[path] : Predicate::always(false);
      for (const Row& row : rows) {
        const Match found = evaluate(residual, [&](const Condition& condition) {
          return condition.holds_for(row[condition.field_id - 1]) ? Match::kAll : Match::kNone;
        });
        ASSERT_EQ(found == Match::kAll, filter.truth(row) == true) << path;
      }
    }
  }

 private:
  size_t below(size_t limit) { return random_() % limit; }
  Type type_of(size_t column) const { return Type::parse(domains_[column]->type); }
  Value random_value(size_t column) {
    const auto& values = domains_[column]->values;
    return parse_value(type_of(column), values[below(values.size())]).value();
  }

  void repartition() {
    const std::array names{"identity", "bucket[3]", "truncate[3]", "truncate[1]", "year",
                           "month",    "day",       "hour",        "void"};
    std::string terms;
    for (size_t column = 0, count = 1 + below(2); column < count;) {
      const char* name = names[below(names.size())];
      if (!applies_to(parse_transform(name), type_of(column))) continue;
      terms += str("{}{}(c{})", column == 0 ? "" : ", ", name, column);
      ++column;
    }
    table_.repartition(terms);
  }

  void append() {
    const MetadataPtr table = table_.metadata();
    std::map<std::string, std::vector<Row>> partitions;
    for (size_t count = 1 + below(6); count > 0; --count) {
      const Row row{below(6) == 0 ? Value() : random_value(0),
                    below(6) == 0 ? Value() : random_value(1)};
      partitions[DataFile{.partition = partition_of(*table, table->spec(), row)}.partition_key()]
          .push_back(row);
    }
    std::vector<DataFile> added;
    for (const auto& [key, rows] : partitions) {
      DataFile& file =
          added.emplace_back(data_file(*table, str("f{}", files_.size()), rows, 1 + below(4)));
      files_[file.path] = rows;
      for (ColumnMetrics& column : file.metrics) {
        for (auto* count : {&column.values, &column.nulls, &column.nans}) {
          if (below(8) == 0) count->reset();
        }
        if (below(8) == 0) (below(2) == 0 ? column.lower : column.upper).reset();
      }
    }
    table_.add(added);
  }

  Filter random_filter(int depth) {
    if (depth == 0 || below(2) == 0) return random_test();
    const Filter left = random_filter(depth - 1);
    if (below(2) == 0) {
      return {!left.expression, [=](const Row& row) {
                const auto truth = left.truth(row);
                return truth ? std::optional(!*truth) : truth;
              }};
    }
    const Filter right = random_filter(depth - 1);
    const bool is_or = below(2) == 0;
    return {is_or ? left.expression || right.expression : left.expression && right.expression,
            [=](const Row& row) -> std::optional<bool> {
              const auto a = left.truth(row);
              const auto b = right.truth(row);
              if (a == is_or || b == is_or) return is_or;
              return a && b ? a : std::nullopt;
            }};
  }

  Filter random_test() {
    const size_t index = below(3) / 2;
    const Column column = col(str("c{}", index));
    const Value a = random_value(index);
    const Value b = random_value(index);
    const Literal literal(type_of(index), a);
    const auto test = [&](Expression expression, const std::function<bool(const Value&)>& holds) {
      return Filter{std::move(expression), [=](const Row& row) {
                      return row[index].is_null() ? std::nullopt : std::optional(holds(row[index]));
                    }};
    };
    switch (below(type_of(index).id == TypeId::kString ? 9 : 7)) {
      case 0: return {column.is_null(), [=](const Row& row) { return row[index].is_null(); }};
      case 1: return test(column < literal, [=](const Value& v) { return compare(v, a) < 0; });
      case 2: return test(column <= literal, [=](const Value& v) { return compare(v, a) <= 0; });
      case 3: return test(column > literal, [=](const Value& v) { return compare(v, a) > 0; });
      case 4: return test(column >= literal, [=](const Value& v) { return compare(v, a) >= 0; });
      case 5: return test(column == literal, [=](const Value& v) { return compare(v, a) == 0; });
      case 6:
        return test(column.in({literal, Literal(type_of(index), b)}),
                    [=](const Value& v) { return compare(v, a) == 0 || compare(v, b) == 0; });
      case 7:
        return test(column.starts_with(a.bytes()),
                    [=](const Value& v) { return v.bytes().starts_with(a.bytes()); });
      default:
        return test(column.like(a.bytes() + "_%"),
                    [=](const Value& v) { return v != a && v.bytes().starts_with(a.bytes()); });
    }
  }

  std::mt19937 random_;
  std::array<const Domain*, 2> domains_;
  MemoryTable table_;
  MetadataPtr metadata_;
  std::map<std::string, std::vector<Row>> files_;
};

TEST(Pruning, NeverDropsAMatchingRowOrVouchesForAnother) {
  const auto stats = std::make_shared<PruningStats>();
  int whole_files = 0;
  for (int seed = 0; seed < 260; ++seed) {
    RandomTable table(seed);
    for (int i = 0; i < 30; ++i) {
      ASSERT_NO_FATAL_FAILURE(table.check_a_filter(stats, whole_files))
          << "seed " << seed << ", filter " << i;
    }
  }
  // A planner that decided nothing would pass the above.
  for (const PruningCounter* level : {&stats->manifests, &stats->partitions, &stats->files}) {
    EXPECT_GT(level->skipped, level->seen / 20);
  }
  EXPECT_GT(whole_files, stats->files.seen / 10);
}

}  // namespace
}  // namespace nunatak::test
