// What 1,234 and 03/04/2025 mean in one file. The options say so, or else other values do: those of
// the same column first, and then those of the others. They are surveyed only when a value needs
// it, and only as far as it does, so a clean file is read once.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "nunatak/load.h"
#include "rows/load/infer/spelling.h"

namespace nunatak {

// JSON says which values are strings. Those may only turn out to be dates or times.
enum class Written { kBare, kAsJsonString, kAsJsonToken };

// What the form of a file suggests of its numbers.
enum class NumberStyle {
  kPoint,        // Commas part its fields, or it is JSON.
  kPointOnly,    // Points are decimal, but commas may be anything.
  kShowsCommas,  // As that, but it has a comma between digits, so points must wait for a survey.
  kUnknown,      // Semicolons part its fields, as they do where commas are decimal.
};

using VisitText = std::function<void(std::string_view column, std::string_view text)>;

// Any thread may use it.
class FileSpelling {
 public:
  using Survey = std::function<bool(const VisitText&)>;  // Some more values; false at the end.

  explicit FileSpelling(const LoadOptions& options, NumberStyle style = NumberStyle::kPointOnly,
                        bool is_guessing = false, Survey survey = {});

  void describe(std::vector<std::pair<std::string, std::string>>& dialect);

  const LoadOptions& options() const { return options_; }

 private:
  friend class ColumnSpelling;
  enum Kind { kNumber, kDate };
  // The first two are places in Spelled::readings.
  enum Way { kFirst, kSecond, kMixed, kDoubtful, kOpen };

  struct Signs {
    std::array<bool, 2> needs{};  // Whether some value has only this reading.
    bool is_ambiguous = false;
    bool has_point = false;       // Among the ambiguous values.
    bool has_both_marks = false;  // As 1.234,5 has.
    Way way = kOpen;              // It never changes once it is set.
  };
  struct Column {
    std::array<Signs, 2> kinds;
    bool has_text = false;
  };

  Way known_way(std::string_view column);  // Of numbers, without a survey.
  Way settle(std::string_view column, Kind kind);
  bool survey_more();
  void observe(std::string_view column, std::string_view text);
  void decide(Kind kind);
  Column& column_named(std::string_view name);

  const LoadOptions& options_;
  NumberStyle style_;
  bool is_guessing_;
  Survey survey_;
  std::atomic<bool> has_surveyed_ = false;
  std::mutex mutex_;
  std::map<std::string, Column, std::less<>> columns_;
};

// One thread's view of one column. The name must outlive it.
class ColumnSpelling {
 public:
  struct Standard {
    // An ambiguous date stops a load. Any other doubt leaves a new column as text.
    enum class State { kSure, kAmbiguousDate, kText };

    std::string text;
    bool is_weak = false;
    State state = State::kSure;
    std::string doubt;  // Unless it is sure: the cause, and what settles it.
  };

  static constexpr char kUnknownMark = '\xFF';

  ColumnSpelling(FileSpelling& file, std::string_view name);

  FileSpelling& file() const { return file_; }
  // What a fast path may take for the decimal mark.
  char decimal_mark() const { return mark_; }
  bool has_date_format() const { return !file_.options_.date_format.empty(); }
  // Unset where `text` is as standard as it can be. `type` is null while it is being guessed.
  std::optional<Standard> standardize(std::string_view text, Written written, const Type* type);

 private:
  using Way = FileSpelling::Way;

  std::optional<Standard> as_date(std::string_view text, Written written, const Type* type);
  Standard choose(std::string_view text, Spelled spelled, FileSpelling::Kind kind);
  Way way_for(std::string_view text, const Spelled& spelled, FileSpelling::Kind kind);

  FileSpelling& file_;
  std::string_view name_;
  char mark_ = kUnknownMark;
  std::array<std::optional<Way>, 2> ways_;
  bool takes_date_format_;  // While its type is being guessed.
};

}  // namespace nunatak
