// Input past these limits is refused at once, before memory is set aside for it.
#pragma once

#include <cstddef>

namespace nunatak {

inline constexpr int kMaxNesting = 64;  // Of types and predicates.
// The JSON of an Avro schema spends up to five levels on each level of a type.
inline constexpr int kMaxDocumentNesting = 6 * kMaxNesting;
// A parsed value takes up to fifty times the bytes of its text.
inline constexpr size_t kMaxJsonValues = 16'000'000;
inline constexpr size_t kMaxSqlNesting = 200;  // Of brackets.
inline constexpr size_t kMaxViewNesting = 32;
inline constexpr size_t kMaxSchemaNodes = 200'000;
// Avro fields that take no bytes cost work that the size of a file does not bound.
inline constexpr size_t kMaxEmptyAvroFields = 1000;
inline constexpr size_t kMaxAvroValues = 16'000'000;  // In one decoded value.
inline constexpr size_t kMaxListedManifests = 2'000'000;
inline constexpr size_t kMaxMetadataBytes = size_t{256} << 20;  // Table metadata JSON, inflated.
inline constexpr size_t kMaxManifestBytes = size_t{512} << 20;  // A manifest or list, inflated.
inline constexpr size_t kMaxAvroBlockBytes = size_t{256} << 20;
inline constexpr size_t kMaxAvroHeaderBytes = size_t{16} << 20;
inline constexpr size_t kMaxOrcBufferBytes = size_t{1} << 30;  // A dictionary, or a batch's column.
inline constexpr size_t kMaxPuffinBlobBytes = size_t{256} << 20;
inline constexpr size_t kMaxTextRowBytes = size_t{64} << 20;  // One row of CSV or JSON Lines.
inline constexpr size_t kMaxLoadedColumns = 10'000;  // Of a CSV file, or keys of a JSON object.
inline constexpr size_t kMaxWorkbookStringBytes = size_t{1} << 30;
inline constexpr int kMaxFixedLength = 1 << 20;

}  // namespace nunatak
