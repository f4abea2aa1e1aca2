// Infers a column's type from its values, choosing only a type that loses none of them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/runtime.h"
#include "types/fields.h"

namespace nunatak {

// JSON says which values are strings, and those may only turn out to be dates or times.
enum class Written { kBare, kAsJsonString };

// Whether this value leaves `type` open as a guess.
bool supports_guess(const Type& type, std::string_view text, Written written);
// Whether a float or a double gives back every digit of this number.
bool keeps_digits(const Type& type, std::string_view number);

// The evidence about one column, or about whole rows, whose members are the columns.
class TypeGuess {
 public:
  // `original` is how the file spells the text, if that differs.
  void observe(std::string_view text, Written written = Written::kBare,
               std::string_view original = {});
  void observe(const Json& json);
  void merge(const TypeGuess& other);
  // Adds it if it is new. `hint` is its likely position.
  TypeGuess& member(std::string_view name, size_t hint);
  TypeGuess& member_at(size_t index) { return members_[index]; }

  // Whether every column, at any depth, has shown a value.
  bool is_decided() const;
  Fields columns(int format_version) const;
  // Names each column that only a few odd values, or a spelling, made a string.
  void warn_of_odd_values(const Runtime& runtime) const;

 private:
  Type type(int format_version) const;
  void narrow(unsigned fits);

  std::string name_;
  unsigned fits_ = ~0U;  // The kinds that hold every value so far.
  int whole_digits_ = 0;
  int scale_ = 0;
  int64_t typed_values_ = 0;
  int64_t text_values_ = 0;
  std::string first_text_;
  std::string_view advice_;         // On the spelling of that text.
  std::vector<TypeGuess> members_;  // Of objects; of arrays, the one element.
};

}  // namespace nunatak
