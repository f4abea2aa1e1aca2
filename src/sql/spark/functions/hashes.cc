#include <openssl/evp.h>

#include "kernel/types/transforms.h"
#include "sql/spark/functions/families.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace nunatak::spark {
namespace {

// Unlike the standard Murmur3, it takes each byte after the last whole word as a word.
uint64_t spark_murmur(std::string_view bytes, uint64_t seed) {
  auto hash = static_cast<uint32_t>(seed);
  const auto mix = [&](uint32_t word) {
    hash = std::rotl(hash ^ std::rotl(word * 0xCC9E2D51, 15) * 0x1B873593, 13) * 5 + 0xE6546B64;
  };
  size_t at = 0;
  for (; at + 4 <= bytes.size(); at += 4) mix(load_little_endian<uint32_t>(&bytes[at]));
  for (const char c : bytes.substr(at)) mix(static_cast<int8_t>(c));
  hash ^= bytes.size();
  hash = (hash ^ hash >> 16) * 0x85EBCA6B;
  hash = (hash ^ hash >> 13) * 0xC2B2AE35;
  return static_cast<int32_t>(hash ^ hash >> 16);
}

uint64_t xxhash(std::string_view bytes, uint64_t seed) {
  return XXH64(bytes.data(), bytes.size(), seed);
}

std::string hashed_bytes(const Value& value, const DataType& type) {
  if (value.is<std::string>()) return value.bytes();
  if (type.kind == kDecimal && type.precision > 18) return to_big_endian(value.unscaled());
  std::string bytes;
  if (type.is_floating()) {
    const double number = std::isnan(value.real()) ? NAN : value.real() + 0.0;
    type.kind == kFloat ? append_little_endian(bytes, static_cast<float>(number))
                        : append_little_endian(bytes, number);
    return bytes;
  }
  append_little_endian(bytes, type.kind == kBoolean
                                  ? int64_t{value.boolean()}
                                  : static_cast<int64_t>(decimal_of(value, type).unscaled));
  return type.kind <= kInt || type.kind == kDate || type.kind == kYearMonth ? bytes.substr(0, 4)
                                                                            : bytes;
}

template <auto kHash>
uint64_t hash_of(const Value& value, const DataType& type, uint64_t seed) {
  if (value.is_null()) return seed;
  if (!type.is_nested()) return kHash(hashed_bytes(value, type), seed);
  for (size_t i = 0; const Value& item : value.list())
    seed = hash_of<kHash>(item, type.items[i++ % type.items.size()], seed);
  return seed;
}

template <auto kHash>
Typed hash_all(Call& call) {
  if (!std::ranges::all_of(call.arguments, is_orderable, &Typed::type)) call.fail_types();
  return call.kernel(call.name == "hash" ? kInt : kLong, lenient([](const Row& r) -> Value {
                       uint64_t seed = 42;
                       for (size_t i = 0; i < r.size(); ++i)
                         seed = hash_of<kHash>(r[i], r.type(i), seed);
                       return static_cast<int64_t>(seed);
                     }));
}

Value sha2(const Row& r) {
  const int64_t bits = r.integer(1) == 0 ? 256 : r.integer(1);
  const EVP_MD* method = bits == 224   ? EVP_sha224()
                         : bits == 256 ? EVP_sha256()
                         : bits == 384 ? EVP_sha384()
                         : bits == 512 ? EVP_sha512()
                                       : nullptr;
  if (method == nullptr) return {};
  std::string digest(bits / 8, '\0');
  EVP_Digest(r.text(0).data(), r.text(0).size(), reinterpret_cast<unsigned char*>(digest.data()),
             nullptr, method, nullptr);
  return to_lower(to_hex(digest));
}

Type stored_type(const DataType& type) {
  return type.kind == kTimestamp ? Type(TypeId::kTimestampTz) : Type::parse(type.to_string());
}

// The value is the last argument, after any width.
template <Transform::Kind kKind>
Value transformed(const Row& r) {
  const size_t last = r.size() - 1;
  const Transform transform{kKind, last > 0 ? static_cast<int>(in_range(r.integer(0), kInt)) : 0};
  if (last > 0 && transform.width < 1)
    fail(kInvalidArgument, "a transform's width must be above 0");
  const Value value = apply_transform(transform, stored_type(r.type(last)), r[last]);
  return r.result().is_integral() ? Value(in_range(value.integer(), r.result())) : value;
}

}  // namespace

Functions hash_functions() {
  using Which = Transform::Kind;
  return {
      {"hash", "any, any...", "", hash_all<spark_murmur>},
      {"xxhash64", "any, any...", "", hash_all<xxhash>},
      {"md5", "binary", "string", "md5({0})"},
      {"sha, sha1", "binary", "string", "sha1({0})"},
      {"sha2", "binary, int", "string", sha2},
      {"crc32", "binary", "bigint", [](const Row& r) { return count(crc32(r.text(0))); }},
      {"system.bucket", "integral, string|integral|decimal|binary|date|timestamp|timestamp_ntz",
       "int", transformed<Which::kBucket>},
      {"system.truncate", "integral, string|integral|decimal|binary", "1",
       transformed<Which::kTruncate>},
      {"system.years", "date|timestamp|timestamp_ntz", "int", transformed<Which::kYear>},
      {"system.months", "date|timestamp|timestamp_ntz", "int", transformed<Which::kMonth>},
      {"system.days", "date|timestamp|timestamp_ntz", "date", transformed<Which::kDay>},
      {"system.hours", "timestamp|timestamp_ntz", "int", transformed<Which::kHour>},
  };
}

}  // namespace nunatak::spark
