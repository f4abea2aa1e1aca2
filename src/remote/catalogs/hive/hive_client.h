#pragma once

#include <atomic>
#include <optional>

#include "remote/catalogs/hive/thrift.h"
#include "remote/catalogs/pool.h"
#include "remote/http/transport.h"

namespace nunatak {

// The metastore answered with an exception, so the call is over. One that it calls a MetaException,
// here kIo, may still have had its effect.
struct HiveRefusal : Error {
  using Error::Error;
};

// Calls to one Hive metastore, from any thread.
class HiveClient {
 public:
  // What each declared exception of a method means, in the order of their ids.
  using Exceptions = std::vector<ErrorCode>;

  // Checks the settings, and connects later.
  HiveClient(const Properties& settings, std::shared_ptr<Runtime> runtime);

  // Sent again if the connection breaks. Any failure but a refusal is Unsent.
  Thrift read(const std::string& method, std::vector<Thrift> arguments,
              const Exceptions& exceptions);
  // Sent once. Throws kCommitUnknown if no answer comes.
  Thrift write(const std::string& method, std::vector<Thrift> arguments,
               const Exceptions& exceptions);

  const std::string& user() const { return user_; }
  Runtime& runtime() const { return *runtime_; }

 private:
  std::unique_ptr<ThriftConnection> connect();
  Thrift call(const std::string& method, const Thrift& arguments, const Exceptions& exceptions,
              bool writes);

  std::shared_ptr<Runtime> runtime_;
  std::vector<ThriftAddress> addresses_;
  std::atomic<size_t> preferred_ = 0;
  std::string title_;
  std::vector<std::string> ugi_;  // A user and groups.
  std::string user_;
  int64_t timeout_ms_;
  Pool<ThriftConnection> pool_;
};

// The exclusive lock on a table, as Java's and PyIceberg's writers take it.
class HiveLock {
 public:
  HiveLock(HiveClient& client, const std::string& database, const std::string& table,
           int64_t patience_ms);
  HiveLock(const HiveLock&) = delete;
  HiveLock& operator=(const HiveLock&) = delete;
  ~HiveLock() { release(); }

  // Throws unless the lock will outlast one more call.
  void keep_alive();
  // False if the metastore says that it had expired.
  bool release() noexcept;

 private:
  int64_t request();
  bool find();

  HiveClient& client_;
  std::string database_;
  std::string table_;
  std::string agent_;  // By which the lock is found if the answer that held its id is lost.
  std::optional<int64_t> id_;
  int64_t heard_ms_ = 0;
};

}  // namespace nunatak
