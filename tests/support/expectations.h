// Checks of errors, for gtest.
#pragma once

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <functional>

#include "kernel/base/error.h"

namespace nunatak::test {

inline testing::AssertionResult fails(ErrorCode code, std::string_view fragment,
                                      const std::function<void()>& body) {
  try {
    body();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (error.code() == code && message.find(fragment) != message.npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure()
           << "it threw code " << static_cast<int>(error.code()) << ": " << message;
  }
  return testing::AssertionFailure() << "it did not throw; expected: " << fragment;
}

// Leaves the process this much more address space, and seconds of work rather than hours.
inline void cap_resources([[maybe_unused]] rlim_t megabytes) {
#if !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlim_t bytes = pages * getpagesize() + (megabytes << 20);
  const rlimit memory{bytes, bytes};
  setrlimit(RLIMIT_AS, &memory);
#endif
  const rlimit seconds{60, 60};
  setrlimit(RLIMIT_CPU, &seconds);
}

// In a child process with capped resources, `body` must throw an error that states a limit.
inline void expect_limit(rlim_t megabytes, ErrorCode code, const std::function<void()>& body) {
  const auto run = [&] {
    cap_resources(megabytes);
    const testing::AssertionResult result = fails(code, "limit", body);
    std::fputs(result.message(), stderr);
    _exit(result ? 0 : 1);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

inline std::string repeated(std::string_view piece, size_t count) {
  std::string text;
  while (count-- > 0) text += piece;
  return text;
}

}  // namespace nunatak::test

// The statement throws an Error with this code, whose message holds `fragment`.
#define EXPECT_ERROR(code, fragment, ...) \
  EXPECT_TRUE(::nunatak::test::fails(code, fragment, [&] { __VA_ARGS__; }))
