#include "remote/stores/routes.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/io/path.h"

namespace nunatak {
namespace {

struct Store {
  std::string_view prefix;  // Of its settings.
  std::string_view scheme;  // The usual one.
  void (*check)(const Properties&);
  std::shared_ptr<ObjectStore> (*open)(BucketSetup, const Properties&);

  bool owns(std::string_view key) const {
    const std::string_view first = key.substr(0, key.find('.'));
    return first == prefix || (prefix == "s3" && first == "client");
  }
};

template <auto kOpen>
std::shared_ptr<ObjectStore> open_bucket(BucketSetup setup, const Properties& settings) {
  return kOpen(std::move(setup), settings);
}

constexpr Store kStores[] = {
    {"s3", "s3", check_s3_settings, open_bucket<open_s3>},
    {"gcs", "gs", check_gcs_settings, open_bucket<open_gcs>},
    {"adls", "abfss", check_azure_settings, open_bucket<open_azure>},
    {"hdfs", "hdfs", check_hdfs_settings, open_hdfs},
};

const Store* find_store(std::string_view scheme) {
  for (const Store& store : kStores) {
    if (store.scheme == usual_scheme(scheme)) return &store;
  }
  return nullptr;
}

const Store& store_of(std::string_view location) {
  const std::string_view scheme = scheme_of(location);
  if (const Store* store = find_store(scheme)) return *store;
  fail(kUnsupported,
       "{}: '{}:' storage is not supported; local files, s3:, gs:, abfss: and hdfs: are",
       printable(location), scheme);
}

// With one spelling of each store's scheme, and no slash at the end.
std::string comparable(std::string_view location) {
  const size_t colon = std::min(location.find(':'), location.size());
  std::string text = usual_scheme(location.substr(0, colon));
  text += colon == location.size() ? ":" : location.substr(colon);
  while (text.ends_with('/')) text.pop_back();
  return text == ":" ? "" : text;
}

bool is_credential(std::string_view key) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"access-key", "session-token", "oauth2.token",
                                              "sas-token", "adls.token", "account-key",
                                              "shared-key"},
      [&](std::string_view word) { return key.find(word) != key.npos; });
}

bool picks_identity(std::string_view key) {
  return is_credential(key) || key.find("role") != key.npos || key.ends_with(".profile-name") ||
         key.ends_with(".anonymous");
}

// New credentials replace all that said who we are: an old token must not go with a new key.
Properties laid_over(Properties under, const Properties& over) {
  for (const Store& store : kStores) {
    const auto is_new = [&](const auto& one) {
      return store.owns(one.first) && is_credential(one.first);
    };
    if (std::ranges::none_of(over, is_new)) continue;
    std::erase_if(
        under, [&](const auto& one) { return store.owns(one.first) && picks_identity(one.first); });
  }
  for (const auto& [key, value] : over) {
    const auto owns = [&](const Store& store) { return store.owns(key); };
    if (std::ranges::any_of(kStores, owns)) under[key] = value;
  }
  for (const Store& store : kStores) {
    store.check(under);
    std::ignore = Tuning(under, store.prefix);
  }
  return under;
}

// What is in a bad authority may be a password, so it is not shown.
std::string bucket_name(std::string_view scheme, const std::string& authority, const Store& store) {
  const bool is_hdfs = store.prefix == "hdfs";
  const std::vector<std::string> parts = split(authority, is_hdfs ? ':' : '@');
  const bool is_plain = parts.size() <= (is_hdfs || store.prefix == "adls" ? 2 : 1) &&
                        std::ranges::all_of(parts, is_plain_name);
  if (!is_plain && !(is_hdfs && authority.empty())) {
    fail(kInvalidArgument, "a location must begin with {}://{}, in letters, digits and '.-_'",
         scheme, is_hdfs ? "HOST[:PORT]" : "BUCKET");
  }
  return is_hdfs ? str("{}://{}", scheme, authority) : authority;
}

}  // namespace

Routes::Routes(const Properties& settings, std::shared_ptr<Runtime> runtime)
    : usual_(laid_over({}, settings)), runtime_(std::move(runtime)) {
  ungranted_.lease = std::make_shared<Lease>(runtime_, nullptr);
  ungranted_.lease->replace(usual_, nullptr);
}

void Routes::grant(const std::string& prefix, const Properties& settings, Lease::Renew refresh) {
  const Properties granted = laid_over(usual_, settings);
  Properties lasting = granted;
  std::erase_if(lasting, [](const auto& one) { return is_credential(one.first); });
  if (refresh) refresh = [granted, refresh] { return laid_over(granted, refresh()); };

  const std::lock_guard lock(mutex_);
  Grant& grant = grants_[comparable(prefix)];
  if (!grant.lease) grant.lease = std::make_shared<Lease>(runtime_, nullptr);
  grant.lease->replace(granted, std::move(refresh));  // Open files get the new credentials too.
  if (grant.lasting != lasting) grant.buckets.clear();
  grant.lasting = std::move(lasting);
}

Routes::Grant& Routes::grant_for(std::string_view location) {
  const std::string whole = comparable(location);
  for (std::string_view prefix = whole;;) {
    if (const auto found = grants_.find(prefix); found != grants_.end()) return found->second;
    if (prefix.empty()) return ungranted_;
    const size_t slash = prefix.rfind('/');
    prefix = prefix.substr(0, slash == prefix.npos ? 0 : slash);
  }
}

Routes::Route Routes::to(const std::string& location) {
  const Store& store = store_of(location);
  const std::string_view scheme = scheme_of(location);
  // Hadoop also writes hdfs:///a as hdfs:/a.
  const bool has_authority = location.compare(scheme.size(), 3, "://") == 0;
  const size_t start = scheme.size() + (has_authority ? 3 : 1);
  const size_t slash = std::min(location.find('/', start), location.size());
  const std::string authority = bucket_name(scheme, location.substr(start, slash - start), store);
  Object object{location, location.substr(std::min(slash + 1, location.size()))};
  const std::string name = str("{}:{}", store.prefix, authority);

  std::unique_lock lock(mutex_);
  Grant& grant = grant_for(location);
  if (const auto found = grant.buckets.find(name); found != grant.buckets.end()) {
    return {found->second, std::move(object)};
  }
  const std::shared_ptr<Lease> lease = grant.lease;
  lock.unlock();  // A renewal may grant.
  return at_place(location, [&]() -> Route {
    const Lease::Settings settings = lease->get();
    Tuning tuning(*settings, store.prefix);
    if (store.prefix == "s3") tuning.http.ca_file = first_variable({"AWS_CA_BUNDLE"});
    const HttpOptions& http = tuning.http;
    const std::string options = str("{} {} {} {}", http.connect_timeout_ms, http.stall_timeout_ms,
                                    http.ca_file, http.proxy);
    lock.lock();
    const Link& link = links_.try_emplace(options, tuning, runtime_).first->second;
    if (!grant.buckets.contains(name)) {
      grant.buckets[name] = store.open({authority, lease, tuning, link}, *settings);
    }
    return {grant.buckets[name], std::move(object)};
  });
}

Properties Routes::settings_for(std::string_view location) {
  const Store& store = store_of(location);
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Lease> lease = grant_for(location).lease;
  lock.unlock();
  Properties settings = *lease->get();
  std::erase_if(settings, [&](const auto& one) { return !store.owns(one.first); });
  return settings;
}

int Routes::requests_at_once(std::string_view location) const {
  const Store* store = find_store(scheme_of(location));
  return store != nullptr ? Tuning(usual_, store->prefix).requests_at_once : 0;
}

}  // namespace nunatak
