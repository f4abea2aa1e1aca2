// Where AWS's services are, by the SDK's rules. `service` is as in a host's name, such as "sts".
#pragma once

#include <string>

#include "nunatak/value.h"

namespace nunatak {

// From AWS_ENDPOINT_URL and its kin. Empty if there is none.
std::string environment_endpoint(const std::string& service);
// That, or else the endpoint in the profile that the credentials come from.
std::string configured_endpoint(const Properties& settings, const std::string& prefix,
                                const std::string& service);

// Whether a configured endpoint, which may be empty, leads to AWS and not to a look-alike.
bool is_amazons_endpoint(std::string_view url);

// In the region's partition, and FIPS or dual-stack where that is asked for. With no closing slash.
std::string regional_endpoint(const Properties& settings, const std::string& prefix,
                              const std::string& service, const std::string& region);

}  // namespace nunatak
