// What one pass over the sources is given, and what each source gives it.
#pragma once

#include <mutex>
#include <set>

#include "rows/load/infer/type_guess.h"
#include "rows/load/sources/source.h"

namespace nunatak {

// Gives each kind of warning once, however many files deserve it. Any thread may use it.
class Notes {
 public:
  using Sink = std::function<void(const std::string& kind, const std::string& message)>;

  explicit Notes(Sink sink) : sink_(std::move(sink)) {}

  void warn(const std::string& kind, const std::string& message) {
    const std::lock_guard lock(mutex_);
    if (kinds_.insert(kind).second) sink_(kind, message);
  }

 private:
  Sink sink_;
  std::mutex mutex_;
  std::set<std::string> kinds_;
};

// What rows are read as.
struct Target {
  Fields fields;
  int format_version = 2;
  // The types come from a sample, so a value that would have changed the guess must be refused.
  bool is_guess = false;
  // The table may evolve, so a file whose types would widen it must be refused.
  bool may_widen = false;
  bool needs_every_column = false;  // An upsert would null one that a file lacks.
  // With `evolve`: columns that some value does not fit, each with a type that all would.
  Fields misfits;
};

// What it refers to must outlive the pass.
struct Reading {
  bool keeps_bad_rows() const { return !options.rejects.empty(); }

  const Context& context;
  const LoadOptions& options;
  Notes& notes;
  const Target* target = nullptr;  // Null only while guessing the columns of a new table.
  std::function<void(int64_t bytes)> on_read;

  // The pass sets these.
  bool is_guessing = false;
  size_t chunk_bytes = 0;
  int64_t small_bytes = 0;        // One thread reads a file of up to this size, whole.
  bool quotes_mean_text = false;  // In a sheet, whose cells have types.
};

// What the sources show of their columns.
struct Evidence {
  void merge(const Evidence& other);

  TypeGuess text;
  Fields declared;  // By the files that have types.
  Fields misfits;   // Those of them with a value that the target's column does not hold.
};

// The outcome of some pieces: rows, or when guessing, evidence.
struct Parsed {
  std::vector<Batch> rows;
  std::string rejects;  // As JSON Lines.
  Evidence evidence;
  size_t bytes = 0;  // Of input, roughly.
};

// Where a piece puts its outcome.
class PieceOutput : public Parsed {
 public:
  virtual ~PieceOutput() = default;
  // Rows may be far larger than their text, so they may be sent on, and waited for, at once.
  virtual void add_rows(const Batch& /*batch*/) {}
  // Waits until the piece may take so much memory. Throws if it never can.
  virtual void reserve(int64_t /*bytes*/, std::string_view /*what*/) {}
};

// A part of a source. Any thread may run it, once.
using Piece = std::function<void(PieceOutput& out)>;

using Dialect = std::vector<std::pair<std::string, std::string>>;

class OpenSource {
 public:
  virtual ~OpenSource() = default;
  // At least one, and then an empty function. One thread at a time may call it.
  virtual Piece next() = 0;
  virtual void describe(Dialect& dialect) = 0;
};

struct CsvLayout;
// What one thread remembers of the last file, since the next is often like it.
struct Memo {
  std::shared_ptr<const CsvLayout> csv;
};

// Null if the file is blank. Formats that we lack are refused by name.
std::shared_ptr<OpenSource> open_source(const Reading& reading, const Source& source, Memo& memo,
                                        Dialect* dialect = nullptr);

// Appends a line to `rejects`. `unit` is "line" or "row".
void append_reject(std::string& rejects, const std::string& file, std::string_view unit,
                   int64_t number, std::string_view reason, std::string_view text);

}  // namespace nunatak
