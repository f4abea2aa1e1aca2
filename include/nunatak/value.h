#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#pragma GCC visibility push(default)
namespace nunatak {

using Int128 = __int128_t;
using Properties = std::map<std::string, std::string, std::less<>>;

// One value, whose meaning comes from a Type kept beside it:
//
//   boolean                      bool
//   int, long                    int64_t
//   date, time, timestamps       int64_t: days, microseconds or nanoseconds since the epoch
//   float, double                double
//   decimal                      Int128, unscaled
//   string, binary, fixed, uuid  std::string
//   geometry, geography          std::string: ISO WKB
//   variant                      List: the metadata and the value, in Parquet's encoding
//   struct, list, map            List; a map alternates keys and values
//
// Promoting int to long or float to double therefore leaves a Value as it is.
class Value {
 public:
  using List = std::vector<Value>;

  Value() = default;  // Null.
  Value(bool value) : data_(value) {}
  Value(int value) : data_(int64_t{value}) {}
  Value(int64_t value) : data_(value) {}
  Value(double value) : data_(value) {}
  Value(Int128 value) : data_(value) {}
  Value(std::string value) : data_(std::move(value)) {}
  Value(const char* value) : data_(std::string(value)) {}
  explicit Value(List values) : data_(std::move(values)) {}

  bool is_null() const { return data_.index() == 0; }
  template <typename T>
  bool is() const {
    return std::holds_alternative<T>(data_);
  }

  // Each throws std::bad_variant_access for a value of another kind.
  bool boolean() const { return std::get<bool>(data_); }
  int64_t integer() const { return std::get<int64_t>(data_); }
  double real() const { return std::get<double>(data_); }
  Int128 unscaled() const { return std::get<Int128>(data_); }
  const std::string& bytes() const { return std::get<std::string>(data_); }
  const List& list() const { return std::get<List>(data_); }

  // Identity, as for partition values: all NaNs are alike, and -0.0 is not 0.0.
  bool operator==(const Value& other) const;

 private:
  std::variant<std::monostate, bool, int64_t, double, Int128, std::string, List> data_;
};

}  // namespace nunatak
#pragma GCC visibility pop
