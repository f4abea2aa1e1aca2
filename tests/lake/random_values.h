// Seeded values, rows and filters.
#pragma once

#include <random>

#include "lake/lake.h"

namespace nunatak::test {

// A filter, with its meaning worked out apart from the library's evaluator.
struct RandomFilter {
  Records passing(const Records& rows) const;

  Expression expression;
  std::string text;
  std::function<std::optional<bool>(const Row&)> truth;  // Empty is SQL's unknown.
};

class RandomValues {
 public:
  explicit RandomValues(uint64_t seed) : generator_(seed) {}

  int64_t below(int64_t limit) { return static_cast<int64_t>(generator_() % limit); }
  bool one_in(int64_t odds) { return below(odds) == 0; }
  template <typename T>
  T pick(const std::vector<T>& choices) {
    return choices[below(std::ssize(choices))];
  }

  // Often at an edge of its type. Never in the last second before 1970, which ORC cannot hold.
  Value value(const Type& type);
  Value value(const Field& field);
  Row row(const Fields& fields);
  Records rows(const Fields& fields, int64_t count);
  // Over primitive fields, in structs too, and mostly with literals that `rows` has.
  RandomFilter filter(const Fields& fields, const Records& rows, int depth = 2);

 private:
  Int128 count_in(const Type& type);
  RandomFilter condition(const Fields& fields, const Records& rows);

  std::mt19937_64 generator_;
};

}  // namespace nunatak::test
