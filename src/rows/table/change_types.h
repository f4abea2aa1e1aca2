// The values of the _change_type column.
#pragma once

#include <string_view>

namespace nunatak {

enum class ChangeType { kInsert, kDelete, kUpdateBefore, kUpdateAfter };

inline constexpr std::string_view kChangeTypeNames[] = {"INSERT", "DELETE", "UPDATE_BEFORE",
                                                        "UPDATE_AFTER"};

inline std::string_view name_of(ChangeType type) {
  return kChangeTypeNames[static_cast<int>(type)];
}

}  // namespace nunatak
