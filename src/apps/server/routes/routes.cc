#include "apps/server/routes/routes.h"

#include <algorithm>

#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/http/url.h"

namespace nunatak::server {
namespace {

std::string_view path_of(const Incoming& request) {
  return std::string_view(request.target).substr(0, request.target.find('?'));
}

std::string_view take_segment(std::string_view& path) {
  path.remove_prefix(1);
  const std::string_view segment = path.substr(0, path.find('/'));
  path.remove_prefix(segment.size());
  return segment;
}

// Calls `bind` with each placeholder and its segment, which is still encoded.
bool matches(std::string_view pattern, std::string_view path, const auto& bind) {
  while (pattern.starts_with('/') && path.starts_with('/')) {
    const std::string_view wanted = take_segment(pattern);
    const std::string_view found = take_segment(path);
    if (wanted.starts_with('{') ? found.empty() : wanted != found) return false;
    if (wanted.starts_with('{')) bind(wanted, found);
  }
  return pattern.empty() && path.empty();
}

}  // namespace

std::string Call::parameter(std::string_view key) const { return text_property(query, key); }

int64_t Call::count_parameter(std::string_view key, int64_t usual) const {
  const int64_t count =
      query.contains(key) ? parse_number<int64_t>(parameter(key)).value_or(0) : usual;
  if (count < 1) throw bad_request(str("{} must be a number above 0", key));
  return count;
}

const std::vector<Route>& all_routes() {
  static const std::vector<Route> kAll = [] {
    std::vector<Route> all;
    for (const Routes some : {table_routes(), namespace_routes(), view_routes(), plan_routes(),
                              signing_routes(), service_routes(), page_routes()}) {
      all.insert(all.end(), some.begin(), some.end());
    }
    return all;
  }();
  return kAll;
}

const Route& find_route(const Incoming& request) {
  bool is_known = false;
  for (const Route& route : all_routes()) {
    if (!matches(route.path, path_of(request), [](auto, auto) {})) continue;
    if (route.method == request.method) return route;
    is_known = true;
  }
  throw Refusal(is_known ? 405 : 404,
                is_known ? "UnsupportedOperationException" : "NotFoundException",
                str("there is no route {} {}", request.method, excerpt(path_of(request))));
}

void read_target(const Route& route, Call& call) {
  const std::string_view path = path_of(call.request);
  matches(route.path, path, [&](std::string_view placeholder, std::string_view segment) {
    if (placeholder == "{namespace}") {
      call.name.space = rest::decode_namespace(segment);
    } else if (placeholder == "{table}" || placeholder == "{view}") {
      call.name.name = rest::decode_segment(segment);
      call.name.is_view = placeholder == "{view}";
    } else {
      call.id = segment;
    }
  });
  const std::string_view target = call.request.target;
  auto query = decode_query(target.substr(std::min(target.size(), path.size() + 1)));
  if (!query) throw bad_request("the query is not validly encoded");
  call.query = std::move(*query);
}

}  // namespace nunatak::server
