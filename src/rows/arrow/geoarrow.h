// GeoArrow's names for the types geometry and geography.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "nunatak/schema.h"

namespace nunatak {

inline constexpr std::string_view kGeoArrowExtension = "geoarrow.wkb";

// The extension's metadata, which is JSON.
std::string to_geoarrow(const Type& type);
Type from_geoarrow(std::string_view metadata);
// Empty if the metadata leaves it unknown.
std::optional<std::string> geoarrow_crs(std::string_view metadata);

}  // namespace nunatak
