// Variants, in Parquet's binary encoding. As a Value, one is a list of its metadata, which holds
// the keys of its objects, and its value.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kernel/base/json.h"
#include "kernel/base/limits.h"
#include "nunatak/error.h"
#include "nunatak/schema.h"

namespace nunatak {

inline constexpr int kMaxVariantNesting = kMaxDocumentNesting;
inline constexpr size_t kMaxVariantBytes = size_t{128} << 20;  // Of its metadata, and of its value.
// Keys are stored once, so a small variant can stand for a large text.
inline constexpr size_t kMaxVariantKeyBytes = size_t{256} << 20;

// The low two bits of a value's first byte.
enum class VariantBasic : uint8_t { kPrimitive, kShortString, kObject, kArray };

// The other six, for a primitive.
enum class VariantCode : uint8_t {
  kNull,
  kTrue,
  kFalse,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kDouble,
  kDecimal4,
  kDecimal8,
  kDecimal16,
  kDate,
  kTimestampTz,
  kTimestamp,
  kFloat,
  kBinary,
  kString,
  kTime,
  kTimestampTzNs,
  kTimestampNs,
  kUuid,
};

// These two views point into the caller's bytes, check what they read, and throw kCorrupt.
class VariantKeys {
 public:
  explicit VariantKeys(std::string_view metadata);

  uint32_t size() const { return count_; }
  std::string_view operator[](uint32_t id) const;

 private:
  std::string_view offsets_;
  std::string_view text_;
  uint32_t count_ = 0;
  size_t width_ = 1;
};

class VariantView {
 public:
  // `bytes` may go on past the value. The keys must outlive the view.
  VariantView(const VariantKeys& keys, std::string_view bytes);

  std::string_view bytes() const { return bytes_; }
  bool is_object() const { return basic_ == VariantBasic::kObject; }
  bool is_array() const { return basic_ == VariantBasic::kArray; }
  bool is_null() const { return bytes_[0] == 0; }

  struct Primitive {
    Type type;  // Unknown for a null.
    Value value;
  };
  Primitive primitive() const;  // For neither an object nor an array.

  uint32_t size() const { return count_; }  // Of an object or an array.
  VariantView item(uint32_t index) const;
  uint32_t key_id(uint32_t index) const;
  std::string_view key(uint32_t index) const { return (*keys_)[key_id(index)]; }

  using Step = std::variant<std::string, int64_t>;  // A key, or an index from 0.
  std::optional<VariantView> find(const Step& step) const;

  // Reads all that is inside. Once it has passed, walking the value takes linear time.
  void validate() const;
  void write_json(JsonWriter& out) const;
  std::string to_json() const;

 private:
  void read_container(unsigned header);
  void validate(int depth, size_t& key_bytes) const;
  void write_valid_json(JsonWriter& out) const;

  const VariantKeys* keys_;
  std::string_view bytes_;
  VariantBasic basic_;
  std::string_view data_;  // After the header, and any count, ids and offsets.
  const char* ids_ = nullptr;
  const char* offsets_ = nullptr;
  uint32_t count_ = 0;
  uint8_t id_width_ = 0;
  uint8_t offset_width_ = 0;
};

// The two parts, as the fields of a struct without ids.
const std::vector<Field>& variant_parts();
void validate_variant(std::string_view metadata, std::string_view value);
void write_variant_json(JsonWriter& out, const Value& variant);

// Reads "$.a[0]['b c']". Throws kInvalidArgument.
std::vector<VariantView::Step> parse_variant_path(std::string_view path);

// Throws `code` past kMaxVariantBytes.
void check_variant_size(size_t size, ErrorCode code);

}  // namespace nunatak
