// Java's patterns for times, such as yyyy-MM-dd, as far as Spark takes them. Names are English.
#pragma once

#include "sql/spark/values/times.h"

namespace nunatak::spark {

class DatePattern {
 public:
  explicit DatePattern(std::string_view pattern);  // Throws if it is invalid.

  // `zone` is null for a time that has none.
  std::string format(int64_t time, const Zone* zone) const;
  // Empty unless the whole text matches, and is a time that exists.
  std::optional<WrittenTime> parse(std::string_view text) const;

  struct Part {
    char letter = 0;  // Or a bracket; 0 for plain text.
    size_t count = 0;
    std::string text;
  };

 private:
  std::vector<Part> parts_;
};

std::string_view month_name(int month);  // From 1.
std::string_view day_name(int weekday);  // Monday is 0.

}  // namespace nunatak::spark
