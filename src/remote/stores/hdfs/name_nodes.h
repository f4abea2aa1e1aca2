// Locations name a cluster by its RPC address or its name service, and WebHDFS is at other ports.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "nunatak/value.h"

namespace nunatak {

struct NameNodes {
  std::vector<std::string> urls;
  // False if only a location names them. Any table could, so they get no credentials.
  bool are_configured = true;
};

// Those of `root`, such as "hdfs://nn:8020", by the settings or else by Hadoop's site files. Throws
// kInvalidArgument, naming the setting that would tell.
NameNodes find_name_nodes(std::string_view root, const Properties& settings,
                          const Properties& site);

// The URLs in one hdfs.endpoint setting.
std::vector<std::string> parse_endpoints(std::string_view key, std::string_view list);

}  // namespace nunatak
