// Our decoder agrees with Snappy's, on sound pages and on damaged ones.

#include "rows/formats/parquet/snappy_pages.h"

#include "kernel/base/compression.h"
#include "kernel/base/error.h"
#include "lake/random_values.h"

namespace nunatak::test {
namespace {

std::string text_with_repeats(RandomValues& random) {
  std::string text;
  for (const int64_t size = random.pick<int64_t>({1, 70, 3000, 90'000}); std::ssize(text) < size;) {
    const int64_t length = 1 + random.below(random.pick<int64_t>({4, 40, 400}));
    const int64_t offset = 1 + random.below(random.pick<int64_t>({3, 70, 60'000}));
    const bool repeats = offset <= std::ssize(text) && random.one_in(2);
    for (int64_t i = 0; i < length; ++i)
      text += repeats ? text[text.size() - offset] : static_cast<char>(random.below(256));
  }
  return text;
}

TEST(SnappyPages, AreReadAsSnappyReadsThem) {
  RandomValues random(1);
  for (int round = 0; round < 600; ++round) {
    const std::string text = text_with_repeats(random);
    std::string page = compress(Codec::kSnappy, text);
    if (round % 3 == 1) page[random.below(std::ssize(page))] = static_cast<char>(random.below(256));
    if (round % 30 == 2) page.resize(random.below(std::ssize(page)));
    std::string theirs;
    const bool is_sound =
        tolerating({kCorrupt}, [&] { decompress(Codec::kSnappy, page, text.size(), theirs); }) &&
        theirs.size() == text.size();
    const std::vector<char> exact(page.begin(), page.end());
    std::vector<char> ours(text.size());
    ASSERT_EQ(inflate_snappy({exact.data(), exact.size()}, ours), is_sound) << round;
    if (is_sound) ASSERT_EQ(std::string(ours.begin(), ours.end()), theirs) << round;
  }
}

}  // namespace
}  // namespace nunatak::test
