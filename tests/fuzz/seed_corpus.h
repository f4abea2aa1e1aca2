#pragma once

#include <filesystem>
#include <fstream>

#include "kernel/base/error.h"

namespace nunatak::test {

class Corpus {
 public:
  explicit Corpus(std::filesystem::path root) : root_(std::move(root)) {}

  void add(const char* fuzzer, std::string_view bytes) {
    std::filesystem::create_directories(root_ / fuzzer);
    std::ofstream(root_ / fuzzer / str("seed-{}", count_++), std::ios::binary) << bytes;
  }

 private:
  std::filesystem::path root_;
  int count_ = 0;
};

void add_pages(Corpus& corpus);
void add_csv(Corpus& corpus);
void add_statements(Corpus& corpus, const std::filesystem::path& scripts);

}  // namespace nunatak::test
