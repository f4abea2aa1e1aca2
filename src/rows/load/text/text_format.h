// What CSV and JSON each provide, for one file.
#pragma once

#include "rows/load/reading.h"
#include "rows/load/text/text_chunks.h"

namespace nunatak {

// What a format finds at the top of a file.
struct TextTop {
  size_t bytes = 0;                // Up to the first row.
  std::vector<std::string> above;  // The lines above the header.
  NumberStyle style = NumberStyle::kPoint;
};

class TextFormat {
 public:
  virtual ~TextFormat() = default;

  // Before the first chunk, with the target's fields. They must outlive the format. Those in
  // `filled` take their values from elsewhere, as their write defaults.
  virtual void bind(const Fields& fields, const std::set<std::string>& filled) = 0;
  virtual void describe(Dialect& dialect) const = 0;

  // Any thread may call these. A chunk serves only one of the last three, once.
  virtual size_t whole_rows(std::string_view text) const = 0;
  // Visits the values that may be numbers or dates.
  virtual void survey(const TextChunk& chunk, BadRows& bad, const VisitText& visit) const = 0;
  virtual TypeGuess guess(const TextChunk& chunk, BadRows& bad, FileSpelling& spelling) const = 0;
  virtual void parse(const TextChunk& chunk, BadRows& bad, FileSpelling& spelling,
                     PieceOutput& out) const = 0;

  virtual int64_t bytes_to_parse(std::string_view text) const {
    return kCopiesOfARow * std::ssize(text);
  }
};

struct TextHead {
  const std::string& name;
  std::string_view text;
  int64_t line;
};

// Each gives null for a file that is blank.
std::unique_ptr<TextFormat> make_csv(const Reading& reading, const TextHead& head, Memo& memo,
                                     TextTop& top);
std::unique_ptr<TextFormat> make_json(const Reading& reading, const TextHead& head, TextTop& top);

// A line that no one would take for a row.
inline bool is_comment(std::string_view line) {
  return line.starts_with("# ") || line.starts_with("//") || line.starts_with("```");
}

}  // namespace nunatak
