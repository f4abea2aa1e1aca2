// For clients of AWS services. A setting is looked for as PREFIX.NAME, and then as client.NAME.
#pragma once

#include <memory>
#include <string>

#include "remote/http/transport.h"

namespace nunatak {

// Signs each request, with credentials from the settings or else from the SDK's default chain.
// Those and the region are looked for at first use.
std::shared_ptr<Transport> make_sigv4_transport(std::shared_ptr<Transport> base,
                                                const Properties& settings, std::string key_prefix,
                                                std::string service,
                                                std::shared_ptr<Runtime> runtime);

}  // namespace nunatak
