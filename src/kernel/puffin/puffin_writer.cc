#include "kernel/puffin/puffin_writer.h"

#include "kernel/base/bytes.h"

namespace nunatak {
namespace {

constexpr std::string_view kPuffinMagic = "PFA1";

}  // namespace

PuffinWriter::PuffinWriter(std::unique_ptr<OutputFile> file) : file_(std::move(file)) {
  write(kPuffinMagic);
  footer_.begin_object().key("blobs").begin_array();
}

BlobPlace PuffinWriter::add_blob(const BlobDescription& description, std::string_view bytes) {
  const BlobPlace place{size_, std::ssize(bytes)};
  write(bytes);
  description.write_members(footer_.begin_object());
  footer_.member("offset", place.offset).member("length", place.size).end_object();
  return place;
}

int64_t PuffinWriter::close() {
  footer_.end_array().member("properties", Properties{{"created-by", "Nunatak " NUNATAK_VERSION}});
  const std::string payload = footer_.end_object().take();
  std::string footer = std::string(kPuffinMagic) + payload;
  append_little_endian(footer, static_cast<int32_t>(payload.size()));
  append_little_endian(footer, int32_t{0});  // No flags: Java cannot read a compressed footer.
  write(footer.append(kPuffinMagic));
  file_->close();
  footer_bytes_ = std::ssize(footer);
  return size_;
}

void PuffinWriter::write(std::string_view bytes) {
  file_->write(bytes);
  size_ += std::ssize(bytes);
}

}  // namespace nunatak
