#include "apps/server/server.h"

#include <condition_variable>
#include <thread>

#include "apps/server/dispatcher.h"
#include "kernel/base/text.h"
#include "kernel/retention/expiry.h"

namespace nunatak::server {
namespace {

constexpr int64_t kAuditKeptMs = 90 * kDayMs;
constexpr int64_t kReservationKeptMs = 7 * kDayMs;

// Does a chore at once, and then after each pause, on a thread of its own.
class Chore {
 public:
  Chore(const char* name, int64_t pause_ms, std::function<void()> work)
      : thread_([=, this, work = std::move(work)] {
          do {
            try {
              work();
            } catch (const std::exception& error) {
              LogLine("error", name).with("message", error.what());
            }
          } while (rest_for(pause_ms));
        }) {}
  Chore(const Chore&) = delete;
  Chore& operator=(const Chore&) = delete;

  ~Chore() {
    {
      const std::lock_guard lock(mutex_);
      is_over_ = true;
    }
    wake_.notify_one();
    thread_.join();
  }

 private:
  bool rest_for(int64_t pause_ms) {
    std::unique_lock lock(mutex_);
    return !wake_.wait_for(lock, std::chrono::milliseconds(pause_ms), [&] { return is_over_; });
  }

  std::mutex mutex_;
  std::condition_variable wake_;
  bool is_over_ = false;
  std::thread thread_;
};

void forget_old_rows(Service& service) {
  const auto forget = [&](const char* table, const char* condition, int64_t age_ms) {
    service.state.defer(
        str("DELETE FROM nunatak_{} WHERE catalog_name = $1 AND {} < $2", table, condition),
        {std::to_string(service.runtime.now_ms() - age_ms)});
  };
  forget("sessions", "expires_ms", 0);
  forget("requests", "expires_ms", 0);
  forget("folders", "staged_name <> '' AND staged_ms", kReservationKeptMs);
  forget("leases", "held_until_ms = 0 AND run_ms", kAuditKeptMs);
  forget("audit", "time_ms", kAuditKeptMs);
}

void check_exposure(Service& service) {
  const ListenOptions& listen = service.options.listen;
  if (is_loopback_host(listen.host)) return;
  if (!service.authenticator.authenticates()) {
    fail(kDenied,
         "{} is not a loopback address, so others could connect. First set up authentication, with "
         "`nunatak access add` or --oidc-issuer",
         excerpt(listen.host));
  }
  if (listen.certificate_file.empty()) {
    LogLine("warning", "no-tls")
        .with("message", "tokens travel in the clear unless a proxy adds TLS");
  }
}

}  // namespace

void serve(const Catalog& catalog, const ServerOptions& options,
           const std::function<void(const std::string& url)>& on_listening,
           const std::function<bool()>& should_stop) {
  Service service(catalog, options);
  check_exposure(service);
  const bool authenticates = service.authenticator.authenticates();
  Dispatcher dispatcher(service);
  bool has_failed = false;
  {
    const Chore writing("state", 250, [&] { service.state.flush(); });
    const Chore renewing("leases", 10 * kSecondMs, [&] { service.scheduler.renew_leases(); });
    const Chore forgetting("state", 10 * kMinuteMs, [&] { forget_old_rows(service); });
    const HttpServer http(options.listen,
                          [&](const Incoming& request) { return dispatcher.answer(request); });
    LogLine("info", "listening")
        .with("url", http.url())
        .with("state", service.state.title())
        .with_json("authentication", authenticates ? "true" : "false");
    on_listening(http.url());
    const Chore maintaining("maintenance", options.maintain_every_ms,
                            [&] { service.scheduler.make_round(); });
    while (!should_stop() && http.is_running())
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    has_failed = !http.is_running();
    service.scheduler.stop();
  }
  service.state.flush();
  if (has_failed) fail(kIo, "the server could no longer accept connections");
  LogLine("info", "stopped");
}

}  // namespace nunatak::server
