// Which settings serve a location, and when they are renewed. No request is made.
#include "remote/credentials/lease.h"
#include "remote/stores/storage.h"
#include "support/expectations.h"
#include "support/seeded_runtime.h"

namespace nunatak::test {
namespace {

constexpr int64_t kMinuteMs = 60'000;

Properties keys(const std::string& id) {
  return {{"s3.access-key-id", id}, {"s3.secret-access-key", "secret"}};
}

class Grants : public testing::Test {
 protected:
  std::string key_for(const std::string& location) {
    return storage_->settings_for(location).at("s3.access-key-id");
  }

  Properties for_an_hour(const std::string& id) {
    Properties settings = keys(id);
    settings["s3.session-token-expires-at-ms"] =
        std::to_string(runtime_->now_ms() + 60 * kMinuteMs);
    return settings;
  }

  std::shared_ptr<SeededRuntime> runtime_ = std::make_shared<SeededRuntime>();
  std::shared_ptr<Storage> storage_ = make_storage(keys("own"), runtime_);
};

TEST_F(Grants, TheLongestWholePrefixWins) {
  storage_->grant("s3://b/t", keys("table"), {});
  storage_->grant("s3a://b/t/data/", keys("data"), {});
  EXPECT_EQ(key_for("s3://b/t/metadata/f"), "table");
  EXPECT_EQ(key_for("s3n://b/t/data/f"), "data");
  EXPECT_EQ(key_for("s3://b/t2/f"), "own");
  storage_->grant("s3", keys("any"), {});
  EXPECT_EQ(key_for("s3://b/t2/f"), "any");
  EXPECT_EQ(key_for("s3://b/t"), "table");
}

TEST_F(Grants, NewCredentialsReplaceTheWholeIdentity) {
  Properties usual = keys("own");
  usual.insert({{"s3.session-token", "old"},
                {"client.role-arn", "role"},
                {"s3.region", "eu-north-1"},
                {"gcs.oauth2.token", "google's"},
                {"token", "the catalog's"}});
  storage_ = make_storage(usual, runtime_);
  storage_->grant("s3://b/t", keys("vended"), {});
  Properties expected = keys("vended");
  expected["s3.region"] = "eu-north-1";
  EXPECT_EQ(storage_->settings_for("s3://b/t/f"), expected);
  EXPECT_EQ(storage_->settings_for("/local/f"), Properties());
}

TEST_F(Grants, AreRenewedShortlyBeforeTheyExpire) {
  int renewals = 0;
  storage_->grant("s3://b", for_an_hour("0"),
                  [&] { return for_an_hour(std::to_string(++renewals)); });
  runtime_->sleep_ms(54 * kMinuteMs);
  EXPECT_EQ(key_for("s3://b/f"), "0");
  runtime_->sleep_ms(2 * kMinuteMs);
  EXPECT_EQ(key_for("s3://b/f"), "1");
  EXPECT_EQ(key_for("s3://b/f"), "1");
}

TEST_F(Grants, AFailedRenewalMattersOnlyOnceTheyHaveExpired) {
  int attempts = 0;
  storage_->grant("s3://b", for_an_hour("old"), [&]() -> Properties {
    ++attempts;
    fail(kIo, "the catalog is down");
  });
  runtime_->sleep_ms(56 * kMinuteMs);
  EXPECT_EQ(key_for("s3://b/f"), "old");
  EXPECT_EQ(key_for("s3://b/f"), "old");
  EXPECT_EQ(attempts, 1);
  runtime_->sleep_ms(5 * kMinuteMs);
  EXPECT_ERROR(kIo, "the catalog is down", key_for("s3://b/f"));
}

TEST_F(Grants, AFailedRenewalSaysNothingOfTheFile) {
  for (const ErrorCode code : {kNotFound, kAlreadyExists, kCorrupt}) {
    Lease lease(runtime_, [&]() -> Properties { fail(code, "the table was renamed"); });
    EXPECT_ERROR(kDenied, "the table was renamed", lease.get());
  }
}

TEST_F(Grants, ARenewalMayGrantAgain) {
  storage_->grant("s3://b", for_an_hour("old"), [&] {
    storage_->grant("s3://b", for_an_hour("new"), {});
    return for_an_hour("new");
  });
  runtime_->sleep_ms(61 * kMinuteMs);
  EXPECT_EQ(key_for("s3://b/f"), "new");
}

TEST_F(Grants, ManyRefusalsOfTheSameCredentialsRenewThemOnce) {
  int renewals = 0;
  Lease lease(runtime_, [&] { return keys(std::to_string(std::min(++renewals, 2))); });
  const Lease::Settings first = lease.get();
  EXPECT_TRUE(lease.renew_refused(first));
  EXPECT_TRUE(lease.renew_refused(first));
  EXPECT_EQ(renewals, 2);
  EXPECT_FALSE(lease.renew_refused(lease.get()));
}

}  // namespace
}  // namespace nunatak::test
