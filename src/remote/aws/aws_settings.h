// Settings for AWS's services. Each is looked for as PREFIX.NAME, and then as client.NAME.
#pragma once

#include <string>

#include "nunatak/value.h"
#include "remote/aws/aws_sdk.h"

namespace nunatak {

std::string aws_setting(const Properties& settings, const std::string& prefix,
                        std::string_view name);
void check_aws_settings(const Properties& settings, const std::string& prefix);

// Each is empty if there are none.
AwsKeys given_aws_keys(const Properties& settings, const std::string& prefix);
AwsKeys environment_aws_keys();

// The one that the settings or the environment name, or "default".
std::string chosen_profile(const Properties& settings, const std::string& prefix);
// Whether no keys outrank it.
bool uses_profile(const Properties& settings, const std::string& prefix);

// From the settings, the environment or the profile. If none has one, the first gives nothing and
// the second throws kInvalidArgument.
std::string find_aws_region(const Properties& settings, const std::string& prefix);
std::string aws_region(const Properties& settings, const std::string& prefix);

}  // namespace nunatak
