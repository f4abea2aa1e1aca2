#include "kernel/puffin/deletion_vector.h"

#include "kernel/base/bytes.h"
#include "kernel/base/error.h"
#include "kernel/base/limits.h"
#include "kernel/types/reserved_fields.h"

namespace nunatak {
namespace {

constexpr std::string_view kVectorMagic = "\xD1\xD3\x39\x64";

}  // namespace

PositionSet read_deletion_vector(const InputFile& file, BlobPlace place) {
  return at_place(file.path(), [&] {
    const auto damaged = [&](std::string_view problem) {
      fail(kCorrupt, "the deletion vector at byte {} {}", place.offset, problem);
    };
    if (static_cast<size_t>(place.size) > kMaxPuffinBlobBytes) {
      damaged(str("is past the limit of {} bytes", kMaxPuffinBlobBytes));
    }
    if (place.size < 12) damaged("is too short");
    const std::string blob = file.read(place.offset, place.size);
    const std::string_view body = std::string_view(blob).substr(4, blob.size() - 8);
    if (!blob.starts_with(to_big_endian(std::ssize(body), 4))) damaged("has the wrong length");
    if (!body.starts_with(kVectorMagic)) damaged("has the wrong magic number");
    if (!blob.ends_with(to_big_endian(crc32(body), 4))) damaged("fails its checksum");
    return PositionSet::deserialize(body.substr(kVectorMagic.size()));
  });
}

BlobPlace DeletionVectorWriter::add(const std::string& data_file, PositionSet& positions) {
  const std::string body = std::string(kVectorMagic) + positions.serialize();
  return add_blob({.type = "deletion-vector-v1",
                   .fields = {reserved::kPosition},
                   .properties = {{"referenced-data-file", data_file},
                                  {"cardinality", std::to_string(positions.size())}}},
                  to_big_endian(std::ssize(body), 4) + body + to_big_endian(crc32(body), 4));
}

}  // namespace nunatak
