// Logs and metrics.
#pragma once

#include <array>
#include <map>
#include <mutex>
#include <string>

#include "kernel/base/json.h"

namespace nunatak::server {

// One JSON object, written to standard error as one line when it is destroyed.
class LogLine {
 public:
  LogLine(std::string_view level, std::string_view event);
  ~LogLine();
  LogLine(const LogLine&) = delete;
  LogLine& operator=(const LogLine&) = delete;

  LogLine& with(std::string_view key, std::string_view text);
  LogLine& with(std::string_view key, int64_t number);
  LogLine& with_json(std::string_view key, std::string_view json);

 private:
  JsonWriter out_;
};

// Labels never hold a client's text, so there are few series and they name no table.
class Metrics {
 public:
  void record(std::string_view route, int status, double seconds);
  void count(const std::string& series);
  std::string to_prometheus() const;

 private:
  static constexpr std::array kBounds{0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0};
  struct Route {
    std::map<int, int64_t> statuses;
    std::array<int64_t, kBounds.size()> within{};
    int64_t requests = 0;
    double seconds = 0;
  };

  mutable std::mutex mutex_;
  std::map<std::string_view, Route> routes_;
  std::map<std::string, int64_t> counters_;
};

}  // namespace nunatak::server
