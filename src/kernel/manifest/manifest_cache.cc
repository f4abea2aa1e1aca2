#include "kernel/manifest/manifest_cache.h"

#include "kernel/avro/container.h"
#include "kernel/base/error.h"
#include "kernel/base/limits.h"
#include "kernel/crypto/gcm_stream.h"

namespace nunatak {
namespace {

int64_t weight(const AvroRecords& records) {
  constexpr size_t kShareOfSchema = 4096;
  return static_cast<int64_t>(records.bytes.capacity() + kShareOfSchema);
}

}  // namespace

AvroRecords AvroRecords::read(FileIO& io, const std::string& path, std::optional<int64_t> size,
                              const std::optional<std::string>& key_metadata) {
  return at_place(path, [&] {
    const auto file = size ? io.open_expecting(path, *size) : io.open(path);
    const avro::ContainerReader reader(decrypting(file, FileKey::parse(key_metadata)),
                                       kMaxManifestBytes);
    AvroRecords records{.schema = reader.shared_schema(), .file_size = file->size()};
    if (records.schema->kind != avro::Kind::kRecord) fail(kCorrupt, "it does not hold records");
    const auto spec_id = reader.metadata().find("partition-spec-id");
    if (spec_id != reader.metadata().end()) records.spec_id = spec_id->second;
    const std::vector<avro::Block> blocks = reader.blocks();
    for (const avro::Block& block : blocks) {
      reader.read_block(block, records.bytes);
      records.count += block.records;
      // Growing step by step would copy the bytes, and touch twice as many pages.
      if (constexpr size_t kSample = 16; &block - blocks.data() == kSample) {
        records.bytes.reserve(
            std::min<size_t>(records.bytes.size() / kSample * blocks.size(), kMaxManifestBytes));
      }
      if (records.bytes.size() > kMaxManifestBytes) {
        fail(kCorrupt, "it inflates past the limit of {} bytes", kMaxManifestBytes);
      }
    }
    if (records.count > std::ssize(records.bytes)) fail(kCorrupt, "it has more records than bytes");
    return records;
  });
}

std::shared_ptr<const AvroRecords> ManifestCache::get(
    FileIO& io, const std::string& path, std::optional<int64_t> size,
    const std::optional<std::string>& key_metadata) {
  if (const auto found = recent_.find(path)) return std::static_pointer_cast<AvroRecords>(*found);
  auto records = std::make_shared<AvroRecords>(AvroRecords::read(io, path, size, key_metadata));
  if (keeps_) recent_.put(path, records, weight(*records));
  return records;
}

}  // namespace nunatak
