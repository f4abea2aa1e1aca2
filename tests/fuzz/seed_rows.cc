// The first inputs of the fuzzers of Parquet, CSV and SQL.
#include "fuzz/parquet_samples.h"
#include "fuzz/seed_corpus.h"

namespace nunatak::test {

void add_pages(Corpus& corpus) {
  char number = 0;
  for (const ParquetSample& sample : parquet_samples())
    corpus.add("parquet", number++ + sample.file.substr(sample.pages_begin, sample.pages_size));
}

void add_csv(Corpus& corpus) {
  for (const std::string_view text :
       {"id,name\r\n1,\"a \"\"b\"\",\nc\"\r\n2, \"d\" \r\n", "Sales\n\nday;sum;\n31.03.2024;1,5;\n",
        "a\tb\rx\\\ty\t'it''s'\r", "\xEF\xBB\xBF# note\n\"\"|x|x\n\"1\"|5\" nail|\\N"}) {
    for (char syntax = 0; syntax < 24; ++syntax) corpus.add("csv", syntax + std::string(text));
  }
}

// The lines of the tests' scripts, most of which are whole statements.
void add_statements(Corpus& corpus, const std::filesystem::path& scripts) {
  for (const auto& entry : std::filesystem::directory_iterator(scripts)) {
    if (entry.path().extension() != ".sql") continue;
    std::ifstream script(entry.path());
    for (std::string line; std::getline(script, line);) {
      if (line.ends_with(';')) corpus.add("sql", line);
    }
  }
}

}  // namespace nunatak::test
