// Infers a column's type from its values, choosing only a type that loses none of them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernel/base/json.h"
#include "kernel/types/fields.h"
#include "rows/load/infer/conventions.h"

namespace nunatak {

// Whether this value leaves `type` open as a guess.
bool supports_guess(const Type& type, std::string_view text, Written written);
namespace guess_bits {

constexpr unsigned bit(TypeId id) { return 1U << static_cast<int>(id); }
inline constexpr unsigned kWholeNumber = 1U << 31;

// Signs that decide what the kinds alone do not.
enum : unsigned {
  kPlainValue = 1,  // Unlike "NO", "F" or "555 010 200", it could hardly be a code.
  kLetterY = 2,
  kLetterN = 4,
  kLetterT = 8,
  kLetterF = 16,
  kBeyondInt = 32,
  kTimeOfDay = 64,
};

}  // namespace guess_bits

// The evidence about one column, or about whole rows, whose members are the columns.
class TypeGuess {
 public:
  using Warn = std::function<void(const std::string&)>;

  // `known` are the table's columns, or null.
  static TypeGuess of_rows(const Fields* known);

  void observe(std::string_view text, Written written, ColumnSpelling& spelling);
  void observe(const Json& json, FileSpelling& spelling);
  // Takes "Unit Price" in one file and unit_price in another for one column.
  void merge(const TypeGuess& other);
  // Adds it if it is new. `hint` is its likely position.
  TypeGuess& member(std::string_view name, size_t hint);
  TypeGuess& member_at(size_t index) { return members_[index]; }
  bool has_member_like(std::string_view name) const { return member_like(name) != nullptr; }
  // The first of these fields, at any depth, that no value has; empty if there is none. A struct
  // that was always null lacks nothing.
  std::string first_absent(const Fields& fields) const;
  // Says in which file the doubts so far arose.
  void place_doubts(const std::string& file);

  // Whether every column, at any depth, has shown a value, and none is in doubt.
  bool is_decided() const;
  // Adds the columns that `fields` lacks, and widens the others as far as Iceberg allows. Throws if
  // a new column's values are ambiguous. Warns of one whose type may surprise.
  void extend(Fields& fields, int format_version, const Warn& warn) const;

  // For each known column that some value does not fit, a type that they all do.
  Fields misfits(int format_version) const;

  bool is_unnamed = false;  // Then it is a column only if it holds something.

 private:
  bool is_left_out() const { return is_unnamed && fits_ == ~0U && null_word_.empty(); }
  const TypeGuess* member_like(std::string_view name) const;
  Field field(int format_version, const Warn& warn) const;
  Type primitive_type(int format_version) const;
  void widen(Type& type, int format_version, const Warn& warn) const;
  void warn_of_surprise(const Type& type, const Warn& warn) const;
  void narrow(unsigned fits);

  std::string name_;
  const Fields* known_members_ = nullptr;
  const Field* known_ = nullptr;
  bool has_misfit_ = false;
  unsigned fits_ = ~0U;  // The kinds that hold every value so far.
  unsigned signs_ = 0;   // What some value has shown.
  int whole_digits_ = 0;
  int scale_ = 0;
  int64_t typed_values_ = 0;
  int64_t text_values_ = 0;
  std::string first_text_;
  std::string advice_;  // On the spelling of that text.
  std::string null_word_;
  std::string doubt_;  // About the first value that has two meanings.
  std::string doubt_file_;
  std::vector<TypeGuess> members_;  // Of objects; of arrays, the one element.
};

}  // namespace nunatak
