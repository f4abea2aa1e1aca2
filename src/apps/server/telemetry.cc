#include "apps/server/telemetry.h"

#include <chrono>
#include <cstdio>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/types/value_text.h"

namespace nunatak::server {

LogLine::LogLine(std::string_view level, std::string_view event) {
  using namespace std::chrono;
  const int64_t now = duration_cast<microseconds>(system_clock::now().time_since_epoch()).count();
  out_.begin_object().member("time", format_value({TypeId::kTimestampTz}, now));
  out_.member("level", level).member("event", event);
}

LogLine::~LogLine() {
  out_.end_object().end_line();
  std::fputs(out_.take().c_str(), stderr);
}

LogLine& LogLine::with(std::string_view key, std::string_view text) {
  out_.member(key, printable(text));
  return *this;
}

LogLine& LogLine::with(std::string_view key, int64_t number) {
  out_.member(key, number);
  return *this;
}

LogLine& LogLine::with_json(std::string_view key, std::string_view json) {
  out_.key(key).raw(json);
  return *this;
}

void Metrics::record(std::string_view route, int status, double seconds) {
  const std::lock_guard lock(mutex_);
  Route& figures = routes_[route];
  ++figures.statuses[status];
  ++figures.requests;
  figures.seconds += seconds;
  for (size_t i = 0; i < kBounds.size(); ++i) figures.within[i] += seconds <= kBounds[i];
}

void Metrics::count(const std::string& series) {
  const std::lock_guard lock(mutex_);
  ++counters_[series];
}

std::string Metrics::to_prometheus() const {
  const std::lock_guard lock(mutex_);
  std::string text = "# TYPE nunatak_requests_total counter\n";
  std::string times = "# TYPE nunatak_request_seconds histogram\n";
  for (const auto& [route, figures] : routes_) {
    const std::string label = str("route=\"{}\"", route);
    for (const auto& [status, count] : figures.statuses) {
      text += str("nunatak_requests_total{{{},status=\"{}\"}} {}\n", label, status, count);
    }
    for (size_t i = 0; i <= kBounds.size(); ++i) {
      const bool is_last = i == kBounds.size();
      times += str("nunatak_request_seconds_bucket{{{},le=\"{}\"}} {}\n", label,
                   is_last ? "+Inf" : str("{}", kBounds[i]),
                   is_last ? figures.requests : figures.within[i]);
    }
    times += str("nunatak_request_seconds_sum{{{}}} {}\n", label, figures.seconds);
    times += str("nunatak_request_seconds_count{{{}}} {}\n", label, figures.requests);
  }
  text += times;
  std::string family;
  for (const auto& [series, count] : counters_) {
    const std::string name = series.substr(0, series.find('{'));
    if (std::exchange(family, name) != name) text += str("# TYPE {} counter\n", name);
    text += str("{} {}\n", series, count);
  }
  return text;
}

}  // namespace nunatak::server
