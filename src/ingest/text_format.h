// What CSV and JSON Lines each provide, for one file.
#pragma once

#include "ingest/cell_values.h"
#include "ingest/text_chunks.h"

namespace nunatak {

class TextFormat {
 public:
  virtual ~TextFormat() = default;

  // These two are called in the file's order, by one thread at a time.
  virtual size_t whole_rows(std::string_view text) = 0;
  // Takes the header, if it is in this chunk, off the chunk's front. False if it is yet to come.
  virtual bool take_header(TextChunk& /*chunk*/) { return true; }

  // Any thread may call one of these, once for each chunk.
  virtual TypeGuess guess(const TextChunk& chunk) const = 0;
  virtual Batch parse(const TextChunk& chunk) const = 0;  // As to_arrow(target.fields).
};

// `target` is null if types will only be guessed. The arguments must outlive the format.
std::shared_ptr<TextFormat> make_csv(const LoadOptions& options, const Target* target,
                                     const Runtime& runtime);
std::shared_ptr<TextFormat> make_json_lines(const Target* target);

}  // namespace nunatak
