// The search for a header, and the tokenizer. The input's first byte chooses the syntax.
#include "fuzz/fuzzing.h"
#include "rows/load/text/csv_header.h"

namespace nunatak::test {
namespace {

using Cells = std::vector<std::vector<std::string>>;

// Unset if a quote is out of place.
std::optional<Cells> tokenize(std::string_view text, const CsvSyntax& syntax, size_t chunk_bytes) {
  const TextOrigin origin{"input",
                          [&]() -> ReadBytes {
                            return [rest = text](char* out, size_t count) mutable {
                              const size_t copied = rest.copy(out, count);
                              rest.remove_prefix(copied);
                              return copied;
                            };
                          },
                          std::make_shared<MemoryLedger>(kUsualMemoryBudget)};
  ChunkReader reader(origin, chunk_bytes);
  const WholeRows whole_rows = [&](std::string_view rows) { return whole_csv_rows(rows, syntax); };
  Cells rows;
  bool is_sound = true;
  while (const auto chunk = reader.next(whole_rows)) {
    for (CsvTokenizer tokenizer(*chunk, syntax); !tokenizer.at_end();) {
      const char* const start = tokenizer.position();
      try {
        std::array<Cell, 8> cells;
        const size_t count = std::min(tokenizer.read_row(cells.data(), cells.size()), cells.size());
        if (count == 0 || (count == 1 && cells[0].is_null())) continue;
        auto& row = rows.emplace_back();
        for (const Cell& cell : std::span(cells).first(count)) row.emplace_back(cell.text());
      } catch (const BadQuote& quote) {
        tokenizer.resume_after(quote.opening);
        is_sound = false;
      }
      require(tokenizer.position() > start, "each row takes some text");
    }
  }
  return is_sound ? std::optional(rows) : std::nullopt;
}

std::string quoted(const Cells& rows) {
  std::string text;
  for (const auto& row : rows) {
    for (const std::string& cell : row) {
      text += '"';
      for (const char c : cell) text.append(c == '"' ? 2 : 1, c);
      text += &cell == &row.back() ? "\"\n" : "\",";
    }
  }
  return text;
}

void fuzz(std::string_view input) {
  if (input.empty()) return;
  const auto choice = static_cast<uint8_t>(input[0]);
  const std::string_view text = input.substr(1);
  const CsvSyntax syntax{.delimiter = ",;\t|"[choice % 4],
                         .quote = std::array{'"', '\'', CsvSyntax::kNoQuote}[choice / 4 % 3],
                         .escape = choice / 12 % 2 == 0 ? '\0' : '\\'};
  is_accepted([&] {
    const LoadOptions options{.quote = syntax.quote == CsvSyntax::kNoQuote ? '\0' : syntax.quote,
                              .escape = syntax.escape};
    const auto header = find_header(text, options, nullptr);
    require(!header || (header->begin <= header->end && header->end <= text.size()),
            "a header lies in the text");
  });
  is_accepted([&] {
    const auto rows = tokenize(text, syntax, size_t{1} << 20);
    if (!rows) return;
    require(tokenize(text, syntax, 16) == rows, "rows do not depend on where chunks are cut");
    require(tokenize(quoted(*rows), {}, 64) == rows, "rows read back once they are quoted");
  });
}

}  // namespace
}  // namespace nunatak::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  nunatak::test::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
