#include "puffin/deletion_vector.h"

#include "base/bytes.h"
#include "base/error.h"
#include "base/limits.h"
#include "types/reserved_fields.h"

namespace nunatak {
namespace {

constexpr std::string_view kPuffinMagic = "PFA1";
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

DeletionVectorWriter::DeletionVectorWriter(std::unique_ptr<OutputFile> file)
    : file_(std::move(file)) {
  write(kPuffinMagic);
  footer_.begin_object().key("blobs").begin_array();
}

BlobPlace DeletionVectorWriter::add(const std::string& data_file, PositionSet& positions) {
  const std::string body = std::string(kVectorMagic) + positions.serialize();
  const BlobPlace place{size_, std::ssize(body) + 8};
  write(to_big_endian(std::ssize(body), 4) + body + to_big_endian(crc32(body), 4));

  footer_.begin_object().member("type", "deletion-vector-v1");
  footer_.member("fields", std::vector{reserved::kPosition});
  footer_.member("snapshot-id", -1).member("sequence-number", -1);
  footer_.member("offset", place.offset).member("length", place.size);
  footer_.member("properties", Properties{{"referenced-data-file", data_file},
                                          {"cardinality", std::to_string(positions.size())}});
  footer_.end_object();
  return place;
}

int64_t DeletionVectorWriter::close() {
  footer_.end_array().member("properties", Properties{{"created-by", "Nunatak " NUNATAK_VERSION}});
  const std::string payload = footer_.end_object().take();
  std::string footer = std::string(kPuffinMagic) + payload;
  append_little_endian(footer, static_cast<int32_t>(payload.size()));
  append_little_endian(footer, int32_t{0});  // No flags: Java cannot read a compressed footer.
  write(footer.append(kPuffinMagic));
  file_->close();
  return size_;
}

void DeletionVectorWriter::write(std::string_view bytes) {
  file_->write(bytes);
  size_ += std::ssize(bytes);
}

}  // namespace nunatak
