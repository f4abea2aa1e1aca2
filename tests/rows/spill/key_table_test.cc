#include "rows/spill/key_table.h"

#include "lake/random_values.h"

namespace nunatak::test {
namespace {

// Text that differs only at its start, or numbers, of which neighbours share all but a byte.
RowKeys keys_of(const std::vector<int64_t>& numbers, bool as_text) {
  arrow::Int64Builder longs;
  arrow::StringBuilder texts;
  for (const int64_t number : numbers) {
    check(as_text ? texts.Append(str("{} key", number)) : longs.Append(number));
  }
  return {{{unwrap(as_text ? texts.Finish() : longs.Finish())}}, std::ssize(numbers)};
}

// Rising, falling, repeated or scattered.
std::vector<int64_t> some_numbers(RandomValues& random) {
  constexpr int64_t kRange = 20'000;
  std::vector<int64_t> numbers(random.below(600));
  const int64_t step = random.pick<int>({1, 1, -1, 0, 5, 7919});
  int64_t next = random.below(kRange);
  for (int64_t& number : numbers) number = (next += step) % kRange - kRange / 2;
  return numbers;
}

TEST(KeyTable, GivesEachKeysGreatestValueWhateverItsBudget) {
  for (const size_t budget : {4 << 10, 64 << 10, 16 << 20}) {
    for (const bool as_text : {false, true}) {
      SCOPED_TRACE(str("budget {}, as text {}", budget, as_text));
      RandomValues random(budget + as_text);
      SeededRuntime runtime;
      runtime.set_memory(4 * static_cast<int64_t>(budget));
      KeyTable table(runtime);
      std::map<int64_t, int64_t> model;
      for (int round = 0; round < 30; ++round) {
        const std::vector<int64_t> added = some_numbers(random);
        const int64_t value = random.below(100);
        table.add(keys_of(added, as_text), [&](int64_t) { return value; });
        for (const int64_t number : added) model[number] = std::max(model[number], value);

        const std::vector<int64_t> sought = round % 2 == 0 ? added : some_numbers(random);
        std::vector<int64_t> expected(sought.size());
        std::ranges::transform(sought, expected.begin(), [&](int64_t number) {
          return model.contains(number) ? model[number] : KeyTable::kAbsent;
        });
        ASSERT_EQ(table.find(keys_of(sought, as_text)), expected);
      }
    }
  }
}

}  // namespace
}  // namespace nunatak::test
