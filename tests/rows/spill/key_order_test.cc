#include "rows/spill/key_order.h"

#include <numeric>

#include "lake/random_values.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"

namespace nunatak::test {
namespace {

TEST(KeyOrder, IsThatOfAStableSort) {
  const Runtime runtime;
  for (int seed = 0; seed < 12; ++seed) {
    RandomValues random(seed);
    const Fields fields =
        Schema::parse(random.pick<std::string>({"a long", "a string, b double", "a boolean, b int",
                                                "a string, b string", "a binary"}))
            .fields;
    Records few = random.rows(fields, random.pick<int>({1, 3, 200, 5000}));
    for (Row& row : few) {  // Keys that differ only far from their start.
      if (fields[0].type.id == TypeId::kString && random.one_in(2))
        row[0] = std::string(random.below(40), 'x') + std::to_string(random.below(50));
    }
    Records rows(seed < 3 ? 70'000 : random.below(3000));
    for (Row& row : rows) row = few[random.below(std::ssize(few))];
    const Batch batch = make_batch(to_arrow(fields), rows);
    const KeysOf keys_of = [&](const Batch& some) { return leading_keys(some, fields.size()); };

    const RowKeys keys = keys_of(batch);
    std::vector<int32_t> expected(rows.size());
    std::iota(expected.begin(), expected.end(), 0);
    std::ranges::stable_sort(expected, {}, [&](int32_t row) { return keys[row]; });
    const int64_t cut = random.below(batch->num_rows() + 1);
    EXPECT_EQ(order_by_keys({batch->Slice(0, cut), batch->Slice(cut)}, keys_of, runtime), expected)
        << seed;
  }
}

}  // namespace
}  // namespace nunatak::test
