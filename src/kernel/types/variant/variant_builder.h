// Writing variants.
#pragma once

#include <functional>
#include <map>

#include "kernel/types/variant/variant.h"

namespace nunatak {

// These append to the bytes of a value.
void append_variant_integer(std::string& out, int64_t number, int bytes);
// A decimal takes the width of its type's precision, and an int or long the least that holds it.
void append_variant_primitive(std::string& out, const Type& type, const Value& value);

// An object or an array whose items are being appended to `out`.
class VariantContainer {
 public:
  explicit VariantContainer(std::string& out) : out_(out), start_(out.size()) {}

  // Notes the item that has just been appended. A key must last until the object is closed.
  void end_item(std::string_view key = {}, uint32_t key_id = 0);
  void close_array() { close(false); }
  void close_object();

 private:
  struct Item {
    std::string_view key;
    uint32_t key_id;
    size_t offset;
  };
  void close(bool is_object);

  std::string& out_;
  size_t start_;
  size_t size_ = 0;
  std::vector<Item> items_;
};

// Builds one variant, with its metadata. Input that no variant can hold is kInvalidArgument.
class VariantBuilder {
 public:
  // Structs and maps become objects, and geometries become their text.
  void add(const Type& type, const Value& value);
  // Numbers without an exponent stay exact, up to 38 digits. Others become doubles.
  void add(const Json& json);
  void add_integer(int64_t number, int bytes) { append_variant_integer(value_, number, bytes); }
  void add_variant(std::string_view metadata, std::string_view value);
  // `add_item` adds one value.
  void add_array(size_t size, const std::function<void(size_t)>& add_item);
  void add_object(size_t size, const std::function<std::string(size_t)>& key_of,
                  const std::function<void(size_t)>& add_item);

  Value finish();

 private:
  void add_valid(const VariantView& view);
  void add_number(std::string_view text);
  void descend(const std::function<void(size_t)>& add_item, size_t index);

  std::map<std::string, uint32_t> key_ids_;
  std::string value_;
  int depth_ = 0;
};

// Throws for anything but JSON.
Value parse_variant(std::string_view json);

}  // namespace nunatak
