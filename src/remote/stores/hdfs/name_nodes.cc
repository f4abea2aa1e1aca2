#include "remote/stores/hdfs/name_nodes.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "kernel/metadata/properties.h"
#include "remote/credentials/settings.h"
#include "remote/http/url.h"

namespace nunatak {
namespace {

constexpr std::string_view kEndpoint = "hdfs.endpoint";

// A host or a name service, and perhaps a port.
struct Address {
  explicit Address(std::string_view authority)
      : host(to_lower(authority.substr(0, authority.find(':')))),
        port(authority.substr(std::min(authority.size(), host.size() + 1))) {}

  bool agrees_with(const Address& other) const {
    return host == other.host && (port.empty() || other.port.empty() || port == other.port);
  }

  std::string host;
  std::string port;
};

struct Cluster {
  std::vector<Address> names;
  std::vector<std::string> urls;
};

std::vector<std::string> items_of(std::string_view list) {
  std::vector<std::string> items;
  for (const std::string& item : split(list, ',')) {
    if (!trim(item).empty()) items.emplace_back(trim(item));
  }
  return items;
}

std::string site_default(const Properties& site) {
  const std::string root = first_setting(site, {"fs.defaultFS", "fs.default.name"});
  if (usual_scheme(scheme_of(root)) != "hdfs") return "";
  return split(root + "//", '/')[2];
}

// The authority of a location that has none.
std::string default_authority(const Properties& settings, const Properties& site) {
  std::string host = text_property(settings, "hdfs.host");
  if (host.starts_with("hdfs://")) host = without_trailing_slash(host.substr(7));
  if (host.empty() || host == "default") return site_default(site);
  const std::string port = text_property(settings, "hdfs.port", "0");
  return port == "0" || host.find(':') != host.npos ? host : str("{}:{}", host, port);
}

// The plain setting serves only the default cluster and its own hosts. Were it to serve any name, a
// file of another cluster would be read from this one, or deleted in it.
std::vector<Cluster> clusters_in_settings(const Properties& settings, const std::string& usual) {
  std::vector<Cluster> clusters;
  for (const auto& [key, value] : settings) {
    if (!key.starts_with(str("{}.", kEndpoint))) continue;
    clusters.push_back({{Address(key.substr(kEndpoint.size() + 1))}, parse_endpoints(key, value)});
  }
  if (const std::string list = text_property(settings, kEndpoint); !list.empty()) {
    Cluster cluster{{Address(usual)}, parse_endpoints(kEndpoint, list)};
    for (const std::string& url : cluster.urls) {
      const Address host(Url::parse(url).host);
      if (host.host != Address(usual).host) cluster.names.push_back(host);
    }
    clusters.push_back(std::move(cluster));
  }
  return clusters;
}

// `suffix` ends the keys of this name node.
void add_name_node(Cluster& cluster, const Properties& site, const std::string& suffix,
                   const std::string& usual_rpc) {
  const Address rpc(text_property(site, "dfs.namenode.rpc-address" + suffix, usual_rpc));
  if (rpc.host.empty()) return;
  const bool has_tls =
      to_lower(text_property(site, "dfs.http.policy")).find("https") != std::string::npos;
  const std::string_view scheme = has_tls ? "https" : "http";
  const Address web(text_property(site, str("dfs.namenode.{}-address{}", scheme, suffix),
                                  has_tls ? "0.0.0.0:9871" : "0.0.0.0:9870"));
  cluster.names.push_back(rpc);
  cluster.urls.push_back(
      str("{}://{}:{}", scheme, web.host == "0.0.0.0" ? rpc.host : web.host, web.port));
}

std::vector<Cluster> clusters_in_site(const Properties& site) {
  std::vector<Cluster> clusters;
  for (const std::string& service : items_of(text_property(site, "dfs.nameservices"))) {
    Cluster& cluster = clusters.emplace_back(Cluster{{Address(service)}});
    for (const std::string& id : items_of(text_property(site, "dfs.ha.namenodes." + service))) {
      add_name_node(cluster, site, str(".{}.{}", service, id), "");
    }
    if (cluster.urls.empty()) add_name_node(cluster, site, "." + service, "");
  }
  if (clusters.empty()) add_name_node(clusters.emplace_back(), site, "", site_default(site));
  std::erase_if(clusters, [](const Cluster& cluster) { return cluster.urls.empty(); });
  return clusters;
}

// The port in a webhdfs: location is already that of WebHDFS.
bool serves(const Cluster& cluster, const Address& wanted, bool is_web) {
  if (is_web && !wanted.port.empty()) {
    return std::ranges::any_of(cluster.urls, [&](const std::string& url) {
      return Address(Url::parse(url).authority()).agrees_with(wanted);
    });
  }
  return std::ranges::any_of(cluster.names,
                             [&](const Address& name) { return name.agrees_with(wanted); });
}

}  // namespace

std::vector<std::string> parse_endpoints(std::string_view key, std::string_view list) {
  std::vector<std::string> urls = items_of(list);
  if (urls.empty()) fail(kInvalidArgument, "{} must list the URLs of name nodes", key);
  for (std::string& url : urls) url = endpoint_url(key, url);
  return urls;
}

NameNodes find_name_nodes(std::string_view root, const Properties& settings,
                          const Properties& site) {
  const std::string scheme = to_lower(scheme_of(root));
  const std::string given(root.substr(scheme.size() + 3));
  const std::string usual = default_authority(settings, site);
  const Address wanted(given.empty() ? usual : given);
  const bool is_web = scheme != "hdfs" && !given.empty();
  const bool needs_tls = scheme == "swebhdfs";

  std::vector<Cluster> clusters = clusters_in_settings(settings, usual);
  std::ranges::move(clusters_in_site(site), std::back_inserter(clusters));
  for (const Cluster& cluster : clusters) {
    if (!serves(cluster, wanted, is_web)) continue;
    for (const std::string& url : cluster.urls) {
      if (needs_tls && !url.starts_with("https:"))
        fail(kInvalidArgument, "swebhdfs: asks for TLS, but its name node is set to {}", url);
    }
    return {cluster.urls};
  }
  if (is_web) {
    const std::string port = !wanted.port.empty() ? wanted.port : needs_tls ? "9871" : "9870";
    return {{str("{}://{}:{}", needs_tls ? "https" : "http", wanted.host, port)}, false};
  }
  fail(kInvalidArgument,
       "the WebHDFS address of {} is not known: set {}{} to its name nodes' URLs, such as "
       "http://HOST:9870, or HADOOP_CONF_DIR to the folder of its hdfs-site.xml",
       wanted.host.empty() ? "the default cluster" : excerpt(given.empty() ? usual : given),
       kEndpoint, wanted.host.empty() ? "" : "." + wanted.host);
}

}  // namespace nunatak
