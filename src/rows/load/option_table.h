// Each plain member of LoadOptions, declared once for the command, Python and workers.
#pragma once

#include <span>
#include <variant>

#include "nunatak/load.h"

namespace nunatak {

struct LoadOption {
  template <typename T>
  using Of = T LoadOptions::*;

  std::string_view name;  // In C++, in Python, and between backquotes in messages.
  std::variant<Of<bool>, Of<char>, Of<int64_t>, Of<std::optional<int64_t>>, Of<std::string>,
               Of<std::optional<std::string>>, Of<std::vector<std::string>>>
      member;
  // Such as "--skip N". One with no value sets the opposite of the default. Empty if the command
  // spells the option in another way.
  std::string_view flag;
  std::string_view help;
  int64_t min = 0;  // Of a number.
};

std::span<const LoadOption> load_option_table();

}  // namespace nunatak
