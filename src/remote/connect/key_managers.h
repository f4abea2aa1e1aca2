#pragma once

#include <memory>

#include "kernel/base/runtime.h"
#include "nunatak/key_manager.h"
#include "nunatak/value.h"

namespace nunatak {

// `given`, or else the one that the encryption.* settings name; null if there is none. It keeps
// unwrapped keys for an hour, as Java does.
std::shared_ptr<KeyManager> choose_key_manager(std::shared_ptr<KeyManager> given,
                                               const Properties& settings,
                                               const std::shared_ptr<Runtime>& runtime);

// Neither reads or asks anything until it is used.
std::shared_ptr<KeyManager> make_key_file(std::string path);
std::shared_ptr<KeyManager> make_aws_kms(const Properties& settings,
                                         std::shared_ptr<Runtime> runtime);

}  // namespace nunatak
