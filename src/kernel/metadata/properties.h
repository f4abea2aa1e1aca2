// Typed access to table properties. A malformed value throws kInvalidArgument, naming its key.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "nunatak/value.h"

namespace nunatak {

std::string text_property(const Properties& properties, std::string_view key,
                          std::string_view fallback = {});
std::optional<int64_t> number_property(const Properties& properties, std::string_view key);
// At least 1.
int64_t size_property(const Properties& properties, std::string_view key, int64_t fallback);
bool flag_property(const Properties& properties, std::string_view key, bool fallback);
// In lower case. The first choice is the default.
std::string choice_property(const Properties& properties, std::string_view key,
                            std::initializer_list<std::string_view> choices);

// What write.metadata.metrics.* asks to record for a column.
struct MetricsMode {
  static MetricsMode parse(std::string_view key, std::string_view text);

  bool counts = true;
  size_t bound_length = 16;  // 0 for no bounds.
};

// Refuses reserved keys, and values that a later write would trip over.
void validate_properties(const Properties& properties);

}  // namespace nunatak
