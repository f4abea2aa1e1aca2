// Times the codec alone, on all cores: what no reader or writer of these files can avoid.
// Usage: codec_floor inflate AVRO_FILE... | unzstd PARQUET_FILE... | zstd PARQUET_FILE...
// Prints seconds and CPU seconds.

#include <parquet/column_page.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>
#include <zstd.h>

#include <chrono>
#include <ctime>
#include <iostream>

#include "kernel/avro/container.h"
#include "kernel/base/parallel.h"

namespace {

using namespace nunatak;
using Texts = std::vector<std::string>;

void report(size_t count, const std::function<void(size_t)>& body) {
  const auto started = std::chrono::steady_clock::now();
  const std::clock_t cpu_before = std::clock();
  parallel_for(Runtime(), count, body);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - started;
  std::cout << taken.count() << ' '
            << static_cast<double>(std::clock() - cpu_before) / CLOCKS_PER_SEC << '\n';
}

void inflate(const Texts& paths) {
  const auto io = make_local_io();
  report(paths.size(), [&](size_t i) {
    const avro::ContainerReader file(io->open(paths[i]), INT32_MAX);
    std::string records;
    for (const avro::Block& block : file.blocks()) {
      records.clear();
      file.read_block(block, records);
    }
  });
}

// Still compressed, unless `decompressed`.
Texts pages_of(const Texts& paths, bool decompressed) {
  Texts pages;
  for (const std::string& path : paths) {
    const auto file = parquet::ParquetFileReader::OpenFile(path);
    for (int group = 0; group < file->metadata()->num_row_groups(); ++group) {
      for (int leaf = 0; leaf < file->metadata()->num_columns(); ++leaf) {
        const auto reader = file->RowGroup(group)->GetColumnPageReader(leaf);
        while (const auto page = reader->NextPage()) {
          const std::string_view bytes(*page->buffer());
          pages.emplace_back(decompressed ? std::string(bytes) : compress(Codec::kZstd, bytes, 1));
        }
      }
    }
  }
  return pages;
}

void run_zstd(const Texts& paths, bool compresses) {
  const Texts pages = pages_of(paths, compresses);
  report(pages.size(), [&](size_t i) {
    thread_local const std::shared_ptr<ZSTD_CCtx> packer(ZSTD_createCCtx(), ZSTD_freeCCtx);
    thread_local const std::shared_ptr<ZSTD_DCtx> unpacker(ZSTD_createDCtx(), ZSTD_freeDCtx);
    thread_local std::string out(16 << 20, '\0');
    const std::string& in = pages[i];
    const size_t result =
        compresses
            ? ZSTD_compressCCtx(packer.get(), out.data(), out.size(), in.data(), in.size(), 1)
            : ZSTD_decompressDCtx(unpacker.get(), out.data(), out.size(), in.data(), in.size());
    if (ZSTD_isError(result) != 0) throw std::runtime_error(ZSTD_getErrorName(result));
  });
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const std::string work = argc > 2 ? argv[1] : "";
    if (work != "inflate" && work != "unzstd" && work != "zstd") {
      throw std::runtime_error("give inflate, unzstd or zstd, and files");
    }
    const Texts paths(argv + 2, argv + argc);
    work == "inflate" ? inflate(paths) : run_zstd(paths, work == "zstd");
  } catch (const std::exception& error) {
    std::cerr << "codec_floor: " << error.what() << '\n';
    return 1;
  }
}
