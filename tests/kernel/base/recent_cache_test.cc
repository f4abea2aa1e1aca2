#include "kernel/base/recent_cache.h"

#include <gtest/gtest.h>

namespace nunatak {
namespace {

constexpr int64_t kMiB = 1 << 20;

TEST(RecentCache, KeepsWhatWasUsedLastWithinItsShare) {
  const auto ledger = std::make_shared<MemoryLedger>(80 * kMiB);
  const Reservation other(ledger, Share::kHalf);
  RecentCache cache(ledger);
  cache.put("seen", nullptr, 4 * kMiB);
  EXPECT_GT(other.limit(), 39 * kMiB);
  cache.put("a", std::make_shared<int>(1), 4 * kMiB);
  EXPECT_LT(other.limit(), 38 * kMiB);
  EXPECT_EQ(cache.find("seen"), RecentCache::Item());

  cache.put("b", std::make_shared<int>(2), 4 * kMiB);
  cache.put("too large", std::make_shared<int>(3), 11 * kMiB);
  EXPECT_TRUE(cache.find("seen") && cache.find("b"));
  EXPECT_FALSE(cache.find("a") || cache.find("too large"));
}

}  // namespace
}  // namespace nunatak
