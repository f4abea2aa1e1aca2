// Dates and numbers as a CSV file writes them, where that is not as ISO 8601 and JSON do.
#pragma once

#include <string>
#include <string_view>

#include "nunatak/load.h"

namespace nunatak {

class Spelling {
 public:
  // Throws kInvalidArgument for a date format that it cannot follow.
  explicit Spelling(const LoadOptions& options);

  bool is_standard() const { return date_format_.empty() && !decimal_comma_; }
  bool concerns(const Type& type) const;
  // Such as "with a decimal comma", for a type that it concerns.
  std::string describe(const Type& type) const;
  // Text that is neither a date nor a number in this spelling does not become one.
  std::string to_standard(std::string_view text, bool may_be_date = true) const;

 private:
  std::string date_format_;
  bool decimal_comma_;
};

// What would have this text read as a date or a number, if it looks like one. Else empty.
std::string_view spelling_advice(std::string_view text);

}  // namespace nunatak
