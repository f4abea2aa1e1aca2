#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/runtime.h"

struct sqlite3;

namespace nunatak {

// One connection, for one thread at a time. It waits for other processes' locks for as long as
// they last, so nobody sees "database is locked".
class Sqlite {
 public:
  using Row = std::vector<std::optional<std::string>>;

  // Creates the file and its folder if they are missing.
  Sqlite(std::string path, std::shared_ptr<Runtime> runtime);

  std::vector<Row> query(const std::string& sql, const std::vector<std::string>& parameters = {});
  // Returns how many rows changed.
  int64_t execute(const std::string& sql, const std::vector<std::string>& parameters = {});
  // Holds the write lock throughout. Commits if `body` returns true, and returns the same.
  bool transaction(const std::function<bool()>& body);

 private:
  static int wait_for_lock(void* self, int tries) noexcept;
  [[noreturn]] void fail_with(int status) const;

  std::string path_;
  std::shared_ptr<Runtime> runtime_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace nunatak
