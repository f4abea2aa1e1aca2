// Deletion vectors: their framing, and the bitmap inside.
#include "fuzz/fuzzing.h"
#include "kernel/base/bytes.h"
#include "kernel/puffin/deletion_vector.h"
#include "support/memory_io.h"

namespace nunatak::test {
namespace {

void read_blob(std::string_view blob) {
  const auto io = make_memory_io();
  io->write_file("input.puffin", blob);
  PositionSet positions;
  const BlobPlace place{0, std::ssize(blob)};
  if (!is_accepted([&] { positions = read_deletion_vector(*io->open("input.puffin"), place); })) {
    return;
  }
  std::vector<uint8_t> keep(1000, 1);
  positions.clear_in(keep, 65'000);
  for (int i = 0; i < std::ssize(keep); ++i) {
    require((keep[i] == 0) == positions.contains(65'000 + i), "exactly its positions are cleared");
  }
  PositionSet both = PositionSet::deserialize(positions.serialize());
  both.add_all(positions);
  require(both.size() == positions.size(), "what we write reads back the same");
}

void fuzz(std::string_view input) {
  read_blob(input);
  // A mutation all but never keeps the checksum, so the input is also framed as a bitmap.
  const std::string body = "\xD1\xD3\x39\x64" + std::string(input);
  read_blob(to_big_endian(std::ssize(body), 4) + body + to_big_endian(crc32(body), 4));
}

}  // namespace
}  // namespace nunatak::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  nunatak::test::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
