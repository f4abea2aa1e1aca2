// Keeps a REST catalog busy, and prints requests a second and the 99th percentile in milliseconds.
//
//   rest_load load|commit SECONDS TABLE_URL...
//
// Each URL has a connection and a thread. A commit adds a snapshot and removes the oldest of
// twenty, so that the metadata keeps its size. Snapshots are numbered as their sequence numbers
// are.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <future>

#include "kernel/base/error.h"
#include "kernel/base/json.h"
#include "remote/http/transport.h"
#include "remote/rest_protocol/commit_json.h"

namespace nunatak {
namespace {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;
constexpr int64_t kSnapshotsKept = 20;

std::string commit_of(int64_t id, const std::string& location, int64_t now_ms) {
  const auto parent = id > 1 ? std::optional(id - 1) : std::nullopt;
  const Snapshot snapshot{.id = id,
                          .parent_id = parent,
                          .sequence_number = id,
                          .timestamp_ms = now_ms,
                          .operation = "append",
                          .summary = {{"added-data-files", "1"}, {"added-records", "1000"}},
                          .manifest_list = str("{}/metadata/snap-{}.avro", location, id)};
  Commit commit{{{Requirement::Kind::kRef, kMainBranch, parent}},
                {update::AddSnapshot{std::make_shared<Snapshot>(snapshot)},
                 update::SetRef{kMainBranch, {id}}}};
  if (id > kSnapshotsKept)
    commit.updates.emplace_back(update::RemoveSnapshots{{id - kSnapshotsKept}});
  JsonWriter out;
  rest::CommitRequest{{}, commit}.write(out);
  return out.take();
}

std::vector<double> latencies_of(const std::string& url, bool commits, Clock::time_point end) {
  const auto runtime = std::make_shared<Runtime>();
  const auto transport = make_http_transport({}, runtime);
  const auto send = [&](const HttpRequest& request) {
    HttpResponse response = transport->send(request);
    if (response.status != 200)
      fail(kIo, "{} answered {}: {}", url, response.status, response.body);
    return std::move(response.body);
  };
  const auto load = [&] { return Json::parse(send({.url = url}))["metadata"]; };
  const Json table = load();
  int64_t last = table["last-sequence-number"].int64();
  std::vector<double> latencies;
  while (Clock::now() < end) {
    HttpRequest request{.url = url};
    if (commits) {
      request = {"POST",
                 url,
                 {{"content-type", "application/json"}},
                 commit_of(++last, table["location"].string(), runtime->now_ms())};
    }
    const auto start = Clock::now();
    send(request);
    latencies.push_back(Milliseconds(Clock::now() - start).count());
  }
  if (load()["current-snapshot-id"].int64() != last) fail(kIo, "{} lost a commit", url);
  return latencies;
}

void run(const std::vector<std::string>& arguments) {
  const auto start = Clock::now();
  const auto end = start + std::chrono::seconds(std::stoi(arguments.at(2)));
  std::vector<std::future<std::vector<double>>> connections;
  for (size_t i = 3; i < arguments.size(); ++i) {
    connections.push_back(
        std::async(std::launch::async, latencies_of, arguments[i], arguments[1] == "commit", end));
  }
  std::vector<double> all;
  for (auto& connection : connections) std::ranges::copy(connection.get(), std::back_inserter(all));
  const double seconds = Milliseconds(Clock::now() - start).count() / 1000;
  std::ranges::sort(all);
  std::printf("%f %f\n", static_cast<double>(all.size()) / seconds, all.at(all.size() * 99 / 100));
}

}  // namespace
}  // namespace nunatak

int main(int argc, char** argv) {
  try {
    nunatak::run({argv, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "rest_load: %s\n", error.what());
    return 1;
  }
}
