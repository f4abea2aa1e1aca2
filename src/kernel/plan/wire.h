// Plain data as bytes, for another process of this version. Nothing of it is ever stored.
#pragma once

#include <concepts>

#include "kernel/avro/binary.h"
#include "kernel/plan/planner.h"

namespace nunatak::wire {

// Packs or unpacks, so that a struct lists its members once: give it an overload of members().
class Wire {
 public:
  Wire() = default;
  explicit Wire(std::string_view packed) : in_(packed), is_reading_(true) {}

  template <typename... Items>
  void operator()(Items&... items) {
    (move(items), ...);
  }
  std::string take() { return std::move(out_); }

 private:
  void move(int64_t& number);
  void move(std::string& text);
  void move(Value& value);
  size_t move_count(size_t count);

  template <typename T>
  void move(T& item) {
    if constexpr (std::is_enum_v<T> || std::integral<T>) {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): a char is cast back to what it was.
      auto number = static_cast<int64_t>(item);
      move(number);
      if (is_reading_) item = static_cast<T>(number);
    } else {
      members(*this, item);
    }
  }
  template <typename T>
  void move(std::vector<T>& items) {
    const size_t count = move_count(items.size());
    if (is_reading_) items.resize(count);
    for (T& item : items) move(item);
  }
  template <typename T>
  void move(std::optional<T>& item) {
    bool is_set = item.has_value();
    move(is_set);
    if (is_set) move(is_reading_ ? item.emplace() : *item);
  }
  template <typename T>
  void move(std::shared_ptr<const T>& item) {
    bool is_set = item != nullptr;
    move(is_set);
    if (is_set && is_reading_) item = std::make_shared<T>();
    if (is_set) move(const_cast<T&>(*item));
  }
  void move(Properties& properties);

  std::string out_;
  avro::Decoder in_;
  bool is_reading_ = false;
};

void members(Wire& wire, Type& type);
void members(Wire& wire, Field& field);
void members(Wire& wire, Condition& condition);
void members(Wire& wire, Predicate& predicate);
void members(Wire& wire, ColumnMetrics& metrics);
void members(Wire& wire, DataFile& file);
void members(Wire& wire, ManifestEntry& entry);
void members(Wire& wire, FileTask& task);

template <typename... Items>
std::string pack(const Items&... items) {
  Wire wire;
  wire(const_cast<Items&>(items)...);  // Packing changes nothing.
  return wire.take();
}

// Throws kCorrupt for bytes that are cut short.
template <typename... Items>
void unpack(std::string_view packed, Items&... items) {
  Wire wire(packed);
  wire(items...);
}

}  // namespace nunatak::wire
