#include "kernel/base/text.h"
#include "remote/http/retry.h"
#include "remote/http/url.h"
#include "support/expectations.h"

namespace nunatak::test {
namespace {

TEST(Url, EveryByteSurvivesEachCoding) {
  std::string bytes;
  for (int i = 0; i < 256; ++i) {
    bytes += static_cast<char>(255 - i);
    ASSERT_EQ(url_decode(url_encode(bytes), true), bytes);
    ASSERT_EQ(from_base64(to_base64(bytes)), bytes);
    ASSERT_EQ(from_base64(to_base64url(bytes)), bytes);
    ASSERT_EQ(decode_query(encode_query({{bytes, bytes}})), (Properties{{bytes, bytes}}));
  }
  EXPECT_EQ(url_encode("a b+c/é~", true), "a%20b%2Bc/%C3%A9~");
  EXPECT_EQ(to_base64url("\xFB\xFF"), "-_8");
  for (const char* broken : {"%", "%4", "%zz"}) EXPECT_FALSE(url_decode(broken)) << broken;
  for (const char* broken : {"A", "AA=A", "A A="}) EXPECT_FALSE(from_base64(broken)) << broken;
}

TEST(Url, ShowsNoSecretAndKnowsLoopback) {
  EXPECT_EQ(Url::parse("HTTPS://me:pw@Host.test:443/a/../b?sig=1").shown(),
            "https://host.test/a/../b");
  for (const std::string host : {"127.0.0.1", "127.1", "localhost:81", "[::1]"}) {
    EXPECT_TRUE(Url::parse("http://" + host).is_loopback()) << host;
  }
  EXPECT_FALSE(Url::parse("http://127.0.0.1.test").is_loopback());
  EXPECT_ERROR(kInvalidArgument, "http://", Url::parse("file:///etc/passwd"));
}

// Each outcome is a status, or one of the two failures.
class Retrying : public testing::Test, public Runtime {
 protected:
  static constexpr int kUnsent = -1;
  static constexpr int kBroken = -2;

  int64_t now_ms() override { return slept_ms_; }
  void sleep_ms(int64_t duration) override { slept_ms_ += duration; }

  int after(Repeat repeat, const std::vector<int>& outcomes, const Properties& headers = {}) {
    size_t next = 0;
    const auto attempt = [&] {
      const int outcome = outcomes.at(next++);
      if (outcome == kUnsent) throw Unsent("unsent");
      if (outcome == kBroken) fail(kIo, "broken");
      return HttpResponse{outcome, headers};
    };
    try {
      return with_retries(*this, repeat, attempt, {.max_attempts = 3}).status;
    } catch (const Error& error) {
      return dynamic_cast<const Unsent*>(&error) != nullptr ? kUnsent : kBroken;
    }
  }

  int64_t slept_ms_ = 0;
};

TEST_F(Retrying, RepeatsAWriteOnlyIfItWasNotHeard) {
  EXPECT_EQ(after(Repeat::kOnlyIfUnheard, {kUnsent, 429, 200}), 200);
  EXPECT_EQ(after(Repeat::kOnlyIfUnheard, {503}), 503);
  EXPECT_EQ(after(Repeat::kOnlyIfUnheard, {kBroken}), kBroken);
  EXPECT_EQ(after(Repeat::kHarmless, {kBroken, 503, 200}), 200);
  EXPECT_EQ(after(Repeat::kHarmless, {404}), 404);
}

TEST_F(Retrying, SaysUnsentOnlyIfNoAttemptWasHeard) {
  EXPECT_EQ(after(Repeat::kHarmless, {kUnsent, 429, kUnsent}), kUnsent);
  EXPECT_EQ(after(Repeat::kHarmless, {kBroken, kUnsent, kUnsent}), kBroken);
  EXPECT_EQ(after(Repeat::kHarmless, {500, kUnsent, kUnsent}), kBroken);
}

TEST_F(Retrying, WaitsAsLongAsTheServerAsks) {
  EXPECT_EQ(after(Repeat::kHarmless, {429, 200}, {{"retry-after", "7"}}), 200);
  EXPECT_EQ(slept_ms_ / 1000, 7);
  after(Repeat::kHarmless, {503, 200}, {{"retry-after", "Thu, 01 Jan 1970 00:00:30 GMT"}});
  EXPECT_EQ(slept_ms_ / 1000, 30);
  EXPECT_EQ(after(Repeat::kHarmless, {429}, {{"retry-after", "86400"}}), 429);
  EXPECT_EQ(slept_ms_ / 1000, 30);
}

}  // namespace
}  // namespace nunatak::test
