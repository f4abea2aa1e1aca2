// Times small reads from S3 through our transport or the AWS SDK's client, and prints the
// milliseconds to the end of the first read, and those of each later one.
//
//   s3_read ours|sdk ENDPOINT BUCKET KEY READS
//
// The keys and the region come from the environment.

#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProvider.h>
#include <aws/s3/S3Client.h>
#include <aws/s3/model/GetObjectRequest.h>

#include <chrono>
#include <cstdio>

#include "kernel/base/error.h"
#include "remote/aws/aws_sdk.h"
#include "remote/stores/storage.h"

namespace nunatak {
namespace {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;
using Read = std::function<void()>;

Read through_ours(const std::string& endpoint, const std::string& bucket, const std::string& key) {
  const auto storage = make_storage({{"s3.endpoint", endpoint}}, std::make_shared<Runtime>());
  return [=] { storage->read_file(str("s3://{}/{}", bucket, key), size_t{1} << 20); };
}

Read through_sdk(const std::string& endpoint, const std::string& bucket, const std::string& key) {
  start_aws_sdk();
  Aws::S3::S3ClientConfiguration options({.shouldDisableIMDS = true});
  options.endpointOverride = endpoint;
  options.useVirtualAddressing = false;
  const auto client = std::make_shared<Aws::S3::S3Client>(
      std::make_shared<Aws::Auth::EnvironmentAWSCredentialsProvider>(), nullptr, options);
  return [=] {
    const auto outcome =
        client->GetObject(Aws::S3::Model::GetObjectRequest().WithBucket(bucket).WithKey(key));
    if (!outcome.IsSuccess()) fail(kIo, "{}", outcome.GetError().GetMessage());
  };
}

void run(const std::vector<std::string>& given) {
  const int reads = std::stoi(given.at(4));
  const auto start = Clock::now();
  const Read read = (given[0] == "sdk" ? through_sdk : through_ours)(given[1], given[2], given[3]);
  read();
  const auto first = Clock::now();
  for (int i = 0; i < reads; ++i) read();
  std::printf("%.2f %.3f\n", Milliseconds(first - start).count(),
              Milliseconds(Clock::now() - first).count() / reads);
}

}  // namespace
}  // namespace nunatak

int main(int count, char** arguments) {
  try {
    nunatak::run({arguments + 1, arguments + count});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
