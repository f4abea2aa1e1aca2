// Where AWS's services are. No request is made.
#include <cstdlib>

#include "remote/aws/aws_endpoints.h"
#include "support/expectations.h"

namespace nunatak::test {
namespace {

class AwsEndpoints : public testing::Test {
 protected:
  void SetUp() override { ask_for(false, false); }
  void TearDown() override {
    unsetenv("AWS_USE_FIPS_ENDPOINT");
    unsetenv("AWS_USE_DUALSTACK_ENDPOINT");
  }

  static void ask_for(bool fips, bool dual_stack) {
    setenv("AWS_USE_FIPS_ENDPOINT", fips ? "true" : "false", 1);
    setenv("AWS_USE_DUALSTACK_ENDPOINT", dual_stack ? "true" : "false", 1);
  }

  static std::string of(const std::string& service, const std::string& region) {
    return regional_endpoint({}, service, service, region);
  }
};

TEST_F(AwsEndpoints, LieInTheDomainOfTheRegionsPartition) {
  const Properties domains{
      {"eu-north-1", "amazonaws.com"},      {"us-gov-west-1", "amazonaws.com"},
      {"cn-north-1", "amazonaws.com.cn"},   {"eusc-de-east-1", "amazonaws.eu"},
      {"us-iso-east-1", "c2s.ic.gov"},      {"us-isob-east-1", "sc2s.sgov.gov"},
      {"eu-isoe-west-1", "cloud.adc-e.uk"}, {"us-isof-south-1", "csp.hci.ic.gov"}};
  for (const char* service : {"s3", "sts", "glue", "kms"}) {
    for (const auto& [region, domain] : domains)
      EXPECT_EQ(of(service, region), str("https://{}.{}.{}", service, region, domain));
  }
}

TEST_F(AwsEndpoints, AreFipsOrDualStackWhereThatIsAskedFor) {
  EXPECT_EQ(regional_endpoint({{"s3.dualstack-enabled", "true"}}, "s3", "s3", "us-east-2"),
            "https://s3.dualstack.us-east-2.amazonaws.com");
  ask_for(true, false);
  EXPECT_EQ(of("s3", "us-east-2"), "https://s3-fips.us-east-2.amazonaws.com");
  EXPECT_EQ(of("kms", "us-east-2"), "https://kms-fips.us-east-2.amazonaws.com");
  EXPECT_EQ(of("sts", "us-gov-west-1"), "https://sts.us-gov-west-1.amazonaws.com");
  EXPECT_THROW(of("s3", "cn-north-1"), Error);
  ask_for(true, true);
  EXPECT_EQ(of("s3", "us-east-2"), "https://s3-fips.dualstack.us-east-2.amazonaws.com");
  EXPECT_EQ(of("glue", "us-east-2"), "https://glue-fips.us-east-2.api.aws");
}

}  // namespace
}  // namespace nunatak::test
