// A run is an immutable file that lists loaded source files in the order of their paths: blocks,
// each compressed and checksummed, and then an index of them. A look-up reads one block.
#pragma once

#include "kernel/manifest/context.h"

namespace nunatak {

struct LoadedFile {
  std::string path;
  int64_t size = 0;
  int64_t modified_ms = 0;  // 0 if unknown, as is the hash.
  int64_t etag_hash = 0;
};

// Gives files in ascending order of path, and then null. Each stays valid until the next call.
using LoadedFiles = std::function<const LoadedFile*()>;

void write_run(FileIO& io, const std::string& path, const LoadedFiles& files);

// Throws kCorrupt, naming the run, at any damage to what it reads.
class RunReader {
 public:
  explicit RunReader(std::shared_ptr<InputFile> file);

  // Cheapest for ascending paths. The result stays valid until the next call.
  const LoadedFile* find(std::string_view path);
  // The reader must outlive the result, and serve nothing else meanwhile.
  LoadedFiles all();

 private:
  struct Block {
    std::string first;
    std::string last;
    ByteRange place;
    uint32_t checksum = 0;
  };

  void read_index();
  void read_block(size_t index);

  std::shared_ptr<InputFile> file_;
  std::vector<Block> blocks_;
  size_t held_block_ = SIZE_MAX;
  std::vector<LoadedFile> held_;
};

// Throws at damage to its index, or if `is_deep` to any block.
void check_run(std::shared_ptr<InputFile> file, bool is_deep);

// The files of all the runs, each path once.
LoadedFiles merge_runs(std::vector<LoadedFiles> runs);

}  // namespace nunatak
