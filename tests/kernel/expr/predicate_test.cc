#include "kernel/expr/predicate.h"

#include "kernel/expr/evaluator.h"
#include "kernel/types/value_text.h"
#include "support/expectations.h"

namespace nunatak::test {
namespace {

Predicate bound(std::string_view schema, std::string_view filter) {
  Fields fields = Schema::parse(schema).fields;
  int last_id = 0;
  assign_ids(fields, last_id);
  return bind_filter(Expression::parse(filter), fields);
}

struct Sample {
  const char* type;
  std::vector<const char*> values;  // A null follows them.
  // For each value, 1 if the filter is true and 0 if it is not.
  std::vector<std::pair<const char*, const char*>> filters;
};

TEST(Predicate, MeansWhatItDoesInSql) {
  const Sample columns[] = {
      {"int",
       {"-2147483648", "1", "2", "2147483647"},
       {{"c = 1", "01000"},
        {"c <> 1", "10110"},
        {"NOT (c < 2)", "00110"},
        {"2 >= c", "11100"},
        {"c < 1.5", "11000"},
        {"c > 1.5", "00110"},
        {"c = 1.5", "00000"},
        {"c != 1.5", "11110"},
        {"c < 1e30", "11110"},
        {"c < 1_000", "11100"},
        {"c >= 2147483648", "00000"},
        {"c > -2147483649", "11110"},
        {"c IN (2, NULL, 1)", "01100"},
        {"c NOT IN (1, NULL)", "00000"},
        {"c NOT IN (1, 2)", "10010"},
        {"NOT (c = NULL)", "00000"},
        {"c NOT BETWEEN 1 AND 2", "10010"},
        {"c IS NULL OR c = '2'", "00101"},
        {"c = 1 OR c = 2 AND false", "01000"},
        {"NOT (c IS NOT NULL AND c > 1)", "11001"},
        {"true", "11111"}}},
      {"float",
       {"-0.0", "1.1", "Infinity", "NaN"},
       {{"c = 0", "10000"},
        {"c = 1.1", "01000"},
        {"c > 1e39", "00110"},
        {"c < 'NaN'", "11100"},
        {"c IS NAN", "00010"},
        {"c IS NOT NAN", "11101"},
        {"c < 1e-60", "10000"},
        {"c <= -1e-60", "00000"}}},
      {"decimal(4, 2)",
       {"-0.01", "0", "99.99"},
       {{"c > -0.005", "0110"}, {"c = 99.990", "0010"}, {"c < 100", "1110"}}},
      {"boolean",
       {"false", "true"},
       {{"c", "010"}, {"NOT c", "100"}, {"c IS NOT TRUE", "101"}, {"c < true", "100"}}},
      {"date",
       {"1969-12-31", "1970-01-01"},
       {{"c = DATE '1970-01-01'", "010"},
        {"c >= TIMESTAMP '1969-12-31 12:00'", "010"},
        {"c < '1970-01-01 00:00:01'", "110"}}},
      {"timestamptz",
       {"2024-01-01 00:00Z", "2024-01-01 00:00:00.000001Z"},
       {{"c = '2024-01-01 01:00+01:00'", "100"},
        {"c > DATE '2024-01-01'", "010"},
        {"c < TIMESTAMP '2024-01-01 00:00:00.0000005'", "100"}}},
      {"string",
       {"", "a%", "aé", "it's", "a\\b"},
       {{"c LIKE 'a%'", "011010"},
        {"c NOT LIKE 'a_'", "100110"},
        {"c LIKE 'a!%' ESCAPE '!'", "010000"},
        {"c LIKE '%'", "111110"},
        {"c LIKE '%t%s'", "000100"},
        {"c LIKE 'a\\_' ESCAPE '!'", "000010"},
        {"c = 'it''s'", "000100"},
        {"c > 'az'", "001100"}}},
      {"binary", {"7F", "80"}, {{"c > X'7F'", "010"}}},
  };
  for (const auto& [type, texts, filters] : columns) {
    std::vector<Value> values;
    for (const char* text : texts) values.push_back(parse_value(Type::parse(type), text).value());
    values.emplace_back();
    for (const auto& [filter, expected] : filters) {
      const Predicate predicate = bound(str("c {}", type), filter);
      std::string answers;
      for (const Value& value : values) {
        const Judge test = [&](const Condition& c) {
          return c.holds_for(value) ? Match::kAll : Match::kNone;
        };
        answers += evaluate(predicate, test) == Match::kAll ? '1' : '0';
      }
      EXPECT_EQ(answers, expected) << type << ": " << filter;
    }
  }
}

TEST(Predicate, OnlyAFieldThatIsAlwaysThereIsNeverNull) {
  const char* schema = "a int not null, s struct<b: int not null>";
  EXPECT_TRUE(bound(schema, "a IS NULL").is_false());
  EXPECT_EQ(bound(schema, "s.b IS NULL").field_ids(), std::set{3});
}

TEST(Predicate, MistakesAreExplained) {
  const std::tuple<const char*, ErrorCode, const char*> cases[] = {
      {"cty = 'a'", kNotFound, "did you mean 'city'"},
      {"city = Oslo", kInvalidArgument, "single quotes"},
      {"city = 1", kInvalidArgument, "single quotes"},
      {"city = 'a", kInvalidArgument, "character 8: this quote is never closed"},
      {"n = 'x'", kInvalidArgument, "column 'n', which has type int"},
      {"n LIKE 'x'", kInvalidArgument, "LIKE needs a string"},
      {"n = 1 n", kInvalidArgument, "unexpected 'n'"},
      {"n = DATE '2023-02-29'", kInvalidArgument, "not a valid date"},
      {"lower(city) = 'a'", kInvalidArgument, "functions are not supported"},
      {"tags.element = 1", kUnsupported, "inside a list"},
      {"", kInvalidArgument, "found the end"},
  };
  for (const auto& [filter, code, message] : cases) {
    EXPECT_ERROR(code, message, bound("city string, n int, tags list<int>", filter)) << filter;
  }
}

TEST(Predicate, MayBeLongButNotDeep) {
  EXPECT_EQ(bound("n int", repeated("n = 1 OR ", 10'000) + "n = 2").operands.size(), 10'001);
  for (const char* opening : {"(", "NOT "}) {
    expect_limit(50, kInvalidArgument, [&] { Expression::parse(repeated(opening, 1'000'000)); });
  }
}

TEST(Evaluator, DecidesWhatStatisticsProve) {
  using enum Match;
  const ColumnStats plain{10, 20, false, false};
  const ColumnStats reals{1.0, 2.0, false, true};
  const ColumnStats words{"glacier", "glade", false, false};
  const std::tuple<const char*, ColumnStats, Match> cases[] = {
      {"n < 10", plain, kNone},
      {"n <= 10", plain, kSome},
      {"n <= 20", plain, kAll},
      {"n IN (9, 21)", plain, kNone},
      {"n NOT IN (9, 21)", plain, kAll},
      {"n != 10", plain, kSome},
      {"n IS NULL", plain, kNone},
      {"n <= 20", {10, 20}, kSome},
      {"n = 1", {}, kSome},
      {"n = 1", {20, 10}, kSome},
      {"n != 1", ColumnStats::of({}), kNone},
      {"d > 5", reals, kSome},
      {"d < 5", reals, kSome},
      {"d < 1", reals, kNone},
      {"d < 1", {double{NAN}, 2.0}, kSome},
      {"s LIKE 'gla%'", words, kAll},
      {"s LIKE 'glad%'", words, kSome},
      {"s LIKE 'h%x'", words, kNone},
  };
  for (const auto& [filter, stats, expected] : cases) {
    const Judge by_stats = [&](const Condition& condition) { return judge(condition, stats); };
    EXPECT_EQ(evaluate(bound("n int, d double, s string", filter), by_stats), expected) << filter;
  }
}

}  // namespace
}  // namespace nunatak::test
