// Thrift's values and calls, with no generated code. A value keeps every field that it was read
// with, so writing it back loses nothing that a newer server added.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernel/base/runtime.h"
#include "nunatak/value.h"

namespace nunatak {

struct Thrift {
  // As on the wire.
  enum Kind : int8_t {
    kBool = 2,
    kI16 = 6,
    kI32 = 8,
    kI64 = 10,
    kString = 11,
    kStruct = 12,
    kMap = 13,
    kList = 15
  };

  static Thrift boolean(bool value) { return {.kind = kBool, .number = value ? 1 : 0}; }
  static Thrift i32(int32_t value) { return {.kind = kI32, .number = value}; }
  static Thrift i64(int64_t value) { return {.kind = kI64, .number = value}; }
  static Thrift string(std::string value) { return {.kind = kString, .text = std::move(value)}; }
  static Thrift list(Kind of, std::vector<Thrift> items = {});
  static Thrift strings(const std::vector<std::string>& values);
  static Thrift map(const Properties& entries);
  // A struct whose fields have the ids 1, 2 and so on.
  static Thrift of(std::vector<Thrift> fields);

  const Thrift* find(int field) const;
  // An absent field reads as an empty one, of any kind.
  const Thrift& operator[](int field) const;
  Thrift& set(int field, Thrift value);
  Properties properties() const;

  int8_t kind = kStruct;
  int8_t key_kind = 0;
  int8_t item_kind = 0;
  int16_t id = 0;  // In the enclosing struct.
  int64_t number = 0;
  std::string text;
  std::vector<Thrift> items;  // A struct's fields, a list's items, or a map's keys and values.
};

struct ThriftAddress {
  std::string host;
  int port = 0;
};

// The binary protocol on a plain socket, for one thread at a time.
class ThriftConnection {
 public:
  // Throws Unsent.
  ThriftConnection(const ThriftAddress& address, int64_t timeout_ms, Runtime& runtime);
  ~ThriftConnection();

  bool is_usable() const;
  // Field 0 of the answer is the result, and any other a declared exception. Throws kUnsupported if
  // the server has no such method, and kIo if it may have acted. Only a call that `writes` is seen
  // through an interruption.
  Thrift call(const std::string& method, const Thrift& arguments, bool writes);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace nunatak
