// Times one query, or one scan of bench.t, through the C++ library. Prints its seconds.
// Usage: timed_read WAREHOUSE sql QUERY | timed_read WAREHOUSE scan FILTER [COLUMN...]

#include <chrono>
#include <iostream>
#include <span>
#include <stdexcept>

#include "nunatak/nunatak.h"

namespace {

void drain(nunatak::ArrowStream rows) {
  for (ArrowArray batch;; batch.release(&batch)) {
    if (rows.get()->get_next(rows.get(), &batch) != 0)
      throw std::runtime_error(rows.get()->get_last_error(rows.get()));
    if (batch.release == nullptr) return;
  }
}

void run(const std::vector<std::string>& arguments) {
  const nunatak::Catalog lake = nunatak::connect({.warehouse = arguments.at(0)});
  nunatak::SqlSession session(lake);
  drain(session.execute("SELECT 1").rows);
  const auto started = std::chrono::steady_clock::now();
  if (arguments.at(1) == "sql") {
    drain(session.execute(arguments.at(2)).rows);
  } else {
    nunatak::ScanOptions options{.filter = nunatak::Expression::parse(arguments.at(2))};
    options.columns.assign(arguments.begin() + 3, arguments.end());
    drain(lake.table("bench.t").scan(options).read());
  }
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
}

}  // namespace

int main(int argc, char** argv) {
  try {
    run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
