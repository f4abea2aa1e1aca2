// The rows of the simulated table, and the filters that writers choose them by.
#pragma once

#include <map>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/imaginary_files.h"

namespace nunatak::test {

inline constexpr std::string_view kSimulatedSchema = "k int not null, p int, v long not null";
inline constexpr int kKeyId = 1;
inline constexpr int kPartId = 2;

struct Record {
  Row row() const { return {key, part, version}; }

  int64_t key = 0;
  Value part;
  int64_t version = 0;  // An update gives a new one,
  int64_t origin = 0;   // and keeps this.
  std::optional<int64_t> row_id;
};
using Records = std::map<int64_t, Record>;  // By origin.

using Tally = std::map<std::string, int64_t>;

// Not an Error, so that no test of an error's code can take it for one.
struct Violation : std::logic_error {
  using std::logic_error::logic_error;
};

class Dice {
 public:
  explicit Dice(uint64_t seed) : generator_(seed) {}

  int below(size_t limit) { return static_cast<int>(generator_() % limit); }
  bool one_in(size_t odds) { return below(odds) == 0; }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  int64_t unique() { return static_cast<int64_t>(generator_() >> 2); }

 private:
  std::mt19937_64 generator_;
};

}  // namespace nunatak::test
