// Input past these limits is refused at once, before memory is set aside for it.
#pragma once

#include <cstddef>

namespace nunatak {

inline constexpr int kMaxNesting = 64;  // Of types and predicates.
// JSON and Avro schemas spend up to three levels on each level of a type.
inline constexpr int kMaxDocumentNesting = 4 * kMaxNesting;
// A parsed value takes up to fifty times the bytes of its text.
inline constexpr size_t kMaxJsonValues = 16'000'000;
inline constexpr size_t kMaxSchemaNodes = 200'000;
inline constexpr size_t kMaxMetadataBytes = size_t{256} << 20;  // Table metadata JSON, inflated.
inline constexpr size_t kMaxManifestBytes = size_t{512} << 20;  // A manifest or list, inflated.
inline constexpr size_t kMaxAvroBlockBytes = size_t{256} << 20;
inline constexpr size_t kMaxAvroHeaderBytes = size_t{16} << 20;
inline constexpr size_t kMaxOrcBufferBytes = size_t{1} << 30;  // A dictionary, or a batch's column.
inline constexpr size_t kMaxPuffinBlobBytes = size_t{256} << 20;
inline constexpr size_t kMaxTextRowBytes = size_t{64} << 20;  // One row of CSV or JSON Lines.
inline constexpr int kMaxFixedLength = 1 << 20;

}  // namespace nunatak
