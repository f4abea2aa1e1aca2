// Statements, against tables in memory. Each runs in a transaction that is then dropped.
#include <chrono>

#include "fuzz/fuzzing.h"
#include "kernel/base/text.h"
#include "kernel/catalog/pointer_catalog.h"
#include "rows/table/impl.h"
#include "sql/session/session.h"
#include "support/memory_io.h"
#include "support/memory_store.h"

namespace nunatak::test {
namespace {

using Clock = std::chrono::steady_clock;

// Nothing may reach the machine's files or another host, or outlast its statement. Nor may it ask
// for a huge value, which DuckDB builds without heeding an interrupt.
bool stays_inside(std::string_view text) {
  const std::string lower = to_lower(text);
  const auto is_there = [&](std::string_view word) { return lower.find(word) != lower.npos; };
  return std::ranges::none_of(
      std::array{"attach", "commit",       "read_",   "_scan",     "glob",     "parquet_", "sniff",
                 "query",  "json_execute", "logging", "profiling", "catalogs", "sleep",    ".csv",
                 ".tsv",   ".json",        ".ndjson", ".parquet",  ".db",      ".duckdb",  ".ddb",
                 "range",  "series",       "repeat",  "pad",       "resize"},
      is_there);
}

struct Playground {
  Playground() {
    setenv("NUNATAK_CONFIG", "/dev/null", 1);  // A name must not lead to a configured catalog.
    const auto runtime =
        std::make_shared<Runtime>(ResourceOptions{.memory_bytes = 256 << 20, .threads = 1});
    runtime->interrupted = [this] { return Clock::now() > deadline; };
    const auto io = make_memory_io();
    session.emplace(Catalog(std::make_shared<const Catalog::Impl>(
        Catalog::Impl{"test", Context(io, runtime),
                      make_pointer_catalog(make_memory_store(), io, runtime, "/lake")})));
    session->run_script(R"(
      CREATE NAMESPACE db;
      CREATE TABLE db.t (id BIGINT, s STRING, m DECIMAL(9, 2), ts TIMESTAMP, p STRUCT<a: INT>)
        PARTITIONED BY (day(ts));
      INSERT INTO db.t VALUES (1, 'a', 1.5, '2024-01-01', {'a': 1}), (2, NULL, 0, NULL, NULL);
      CREATE VIEW db.v AS SELECT id, s FROM db.t;
      USE db)");
  }

  Clock::time_point deadline = Clock::time_point::max();
  std::optional<SqlSession> session;
};

void fuzz(std::string_view text) {
  static Playground& playground = *new Playground;  // DuckDB's statics go first at exit.
  is_accepted([&] { sql::ends_statement(text); });
  if (!stays_inside(text)) return;
  sql::Session& session = playground.session->impl();
  const sql::Scope scope = session.scope;
  playground.deadline = Clock::now() + std::chrono::seconds(1);
  session.in_transaction = true;
  is_accepted([&] { playground.session->execute(text); });
  session.workspace = {};
  session.scope = scope;
  session.settings = {};
  session.temporary_views.clear();
}

}  // namespace
}  // namespace nunatak::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  nunatak::test::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
