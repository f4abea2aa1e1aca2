#include "remote/catalogs/hive/hive_client.h"

#include <pwd.h>

#include <array>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/http/retry.h"

namespace nunatak {
namespace {

constexpr int kUsualPort = 9083;
constexpr RetryPolicy kReconnections{.max_attempts = 5, .first_wait_ms = 50};

ThriftAddress parse_address(std::string_view uri) {
  constexpr std::string_view kScheme = "thrift://";
  std::string_view host = uri.substr(std::min(kScheme.size(), uri.size()));
  if (host.ends_with('/')) host.remove_suffix(1);
  std::optional<uint16_t> port = kUsualPort;
  if (const size_t colon = host.rfind(':'); colon != host.npos && !host.ends_with(']')) {
    port = parse_number<uint16_t>(host.substr(colon + 1));
    host = host.substr(0, colon);
  }
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (!uri.starts_with(kScheme) || !port || host.empty() ||
      host.find_first_of("@/? ") != host.npos) {
    fail(kInvalidArgument,
         "a Hive catalog needs the setting 'uri', such as thrift://host:9083, or several joined by "
         "commas");
  }
  return {std::string(host), *port};
}

std::string local_user() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  getpwuid_r(geteuid(), &entry, buffer.data(), buffer.size(), &found);
  return found == nullptr ? "nunatak" : found->pw_name;
}

std::string local_host() {
  std::array<char, 129> name{};  // As much as the metastore keeps.
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

// It reports a want of permission as it does a fault of its own.
bool speaks_of_permission(const std::string& message) {
  return message.find("AccessControlException") != message.npos ||
         message.find("Permission denied") != message.npos;
}

enum LockState { kAcquired = 1, kWaiting = 2 };

}  // namespace

HiveClient::HiveClient(const Properties& settings, std::shared_ptr<Runtime> runtime)
    : runtime_(std::move(runtime)),
      timeout_ms_(size_property(settings, "timeout-ms", 60'000)),
      pool_(size_property(settings, "clients", 8), [this] { return connect(); }, runtime_) {
  for (const char* key :
       {"hive.metastore.use.SSL", "hive.metastore.use.ssl", "metastore.use.ssl"}) {
    if (flag_property(settings, key, false))
      fail(kUnsupported, "TLS to a metastore is not supported, and '{}' asks for it", key);
  }
  for (const char* key : {"hive.kerberos-authentication", "hive.metastore.sasl.enabled"}) {
    if (flag_property(settings, key, false))
      fail(kUnsupported, "Kerberos is not supported, and '{}' asks for it", key);
  }
  const std::string uri = text_property(settings, "uri");
  for (const std::string& one : split(uri, ',')) addresses_.push_back(parse_address(trim(one)));
  title_ = "the metastore " + printable(uri);
  if (const std::string ugi = text_property(settings, "ugi"); !ugi.empty()) ugi_ = split(ugi, ':');
  user_ = ugi_.empty() ? local_user() : ugi_[0];
}

std::unique_ptr<ThriftConnection> HiveClient::connect() {
  for (size_t tried = 0, first = preferred_;;) {
    const size_t index = (first + tried) % addresses_.size();
    try {
      auto connection =
          std::make_unique<ThriftConnection>(addresses_[index], timeout_ms_, *runtime_);
      if (!ugi_.empty()) {
        const Thrift groups = Thrift::strings({ugi_.begin() + 1, ugi_.end()});
        connection->call("set_ugi", Thrift::of({Thrift::string(user_), groups}), false);
      }
      preferred_ = index;
      return connection;
    } catch (const Error& error) {
      if (error.code() != kIo) throw;
      if (++tried == addresses_.size()) throw Unsent(error.what());
    }
  }
}

Thrift HiveClient::call(const std::string& method, const Thrift& arguments,
                        const Exceptions& exceptions, bool writes) {
  Thrift answer;
  for (Retries retries(*runtime_, kReconnections);;) {
    try {
      answer = pool_.borrow()->call(method, arguments, writes);
      break;
    } catch (const Error& error) {
      if (error.code() == kCancelled) throw;
      const std::string message = str("{}: {}", title_, error.what());
      if (error.code() != kIo) throw Error(error.code(), message);
      if (writes && dynamic_cast<const Unsent*>(&error) == nullptr)
        throw Error(kCommitUnknown, str("{}; {} may have taken effect", message, method));
      ++preferred_;
      if (!retries.wait()) throw Unsent(message);
    }
  }
  if (answer.items.empty() || answer.find(0) != nullptr) return answer[0];
  const Thrift& exception = answer.items[0];
  const std::string message =
      str("{}: {}", title_, printable(first_code_points(exception[1].text, 1000)));
  ErrorCode code =
      size_t(exception.id - 1) < exceptions.size() ? exceptions[exception.id - 1] : kIo;
  if (code == kIo && speaks_of_permission(message)) code = kDenied;
  if (code == kIo && !writes) throw Unsent(message);
  throw HiveRefusal(code, message);
}

Thrift HiveClient::read(const std::string& method, std::vector<Thrift> arguments,
                        const Exceptions& exceptions) {
  return call(method, Thrift::of(std::move(arguments)), exceptions, false);
}

Thrift HiveClient::write(const std::string& method, std::vector<Thrift> arguments,
                         const Exceptions& exceptions) {
  return call(method, Thrift::of(std::move(arguments)), exceptions, true);
}

HiveLock::HiveLock(HiveClient& client, const std::string& database, const std::string& table,
                   int64_t patience_ms)
    : client_(client),
      database_(database),
      table_(table),
      agent_("Nunatak-" + client.runtime().random_uuid()) {
  Retries checks(client.runtime(), {.max_attempts = INT32_MAX,
                                    .first_wait_ms = 10,
                                    .longest_wait_ms = 500,
                                    .total_ms = patience_ms});
  try {
    // Each check is also a heartbeat.
    for (int64_t state = request(); state != kAcquired;) {
      if (state != kWaiting || !checks.wait()) {
        fail(kConflict,
             "another writer did not release the metastore's lock on {}.{} within {} ms. Nothing "
             "was committed",
             database, table, patience_ms);
      }
      heard_ms_ = client.runtime().now_ms();
      state = client
                  .read("check_lock", {Thrift::of({Thrift::i64(id_.value())})},
                        {kConflict, kConflict, kConflict})[2]
                  .number;
    }
  } catch (...) {
    release();
    throw;
  }
}

int64_t HiveLock::request() {
  constexpr int kExclusive = 3;
  constexpr int kOfTable = 2;
  const Thrift component = Thrift::of({Thrift::i32(kExclusive), Thrift::i32(kOfTable),
                                       Thrift::string(database_), Thrift::string(table_)});
  Thrift request = Thrift::of({Thrift::list(Thrift::kStruct, {component})});
  request.set(3, Thrift::string(client_.user()))
      .set(4, Thrift::string(local_host()))
      .set(5, Thrift::string(agent_));
  for (Retries retries(client_.runtime(), kReconnections);;) {
    try {
      heard_ms_ = client_.runtime().now_ms();
      const Thrift answer = client_.write("lock", {request}, {kConflict, kConflict});
      id_ = answer[1].number;
      return answer[2].number;
    } catch (const Error& error) {
      if (error.code() != kCommitUnknown) throw;
      if (find()) return kWaiting;
      if (!retries.wait())
        throw Unsent(str("cannot lock {}.{}: {}", database_, table_, error.what()));
    }
  }
}

bool HiveLock::find() {
  const Thrift answer = client_.read(
      "show_locks", {Thrift::of({Thrift::string(database_), Thrift::string(table_)})}, {});
  for (const Thrift& lock : answer[1].items) {
    if (lock[13].text == agent_) id_ = lock[1].number;
  }
  return id_.has_value();
}

// Unless set otherwise, a lock lasts five minutes from its last heartbeat.
void HiveLock::keep_alive() {
  constexpr int64_t kFreshMs = 5'000;
  if (client_.runtime().now_ms() - heard_ms_ < kFreshMs) return;
  client_.read("heartbeat", {Thrift::of({Thrift::i64(id_.value())})},
               {kConflict, kConflict, kConflict});
}

bool HiveLock::release() noexcept {
  const std::optional<int64_t> id = std::exchange(id_, std::nullopt);
  for (int tries = 1; id; ++tries) {
    try {
      client_.write("unlock", {Thrift::of({Thrift::i64(*id)})}, {kNotFound});
      break;
    } catch (const Error& error) {
      if (error.code() == kNotFound) return tries > 1;
      if (tries < 3 && error.code() == kCommitUnknown) continue;
      client_.runtime().warn(str("{}.{} may stay locked until lock {} expires: {}", database_,
                                 table_, *id, error.what()));
      break;
    }
  }
  return true;
}

}  // namespace nunatak
