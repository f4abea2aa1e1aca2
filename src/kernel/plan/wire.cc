#include "kernel/plan/wire.h"

#include <bit>

namespace nunatak::wire {
namespace {

enum class Kind { kNull, kBoolean, kInteger, kReal, kUnscaled, kBytes, kList };

Kind kind_of(const Value& value) {
  if (value.is_null()) return Kind::kNull;
  if (value.is<bool>()) return Kind::kBoolean;
  if (value.is<int64_t>()) return Kind::kInteger;
  if (value.is<double>()) return Kind::kReal;
  if (value.is<Int128>()) return Kind::kUnscaled;
  return value.is<std::string>() ? Kind::kBytes : Kind::kList;
}

}  // namespace

void Wire::move(int64_t& number) {
  if (!is_reading_) return avro::write_long(out_, number);
  number = in_.read_long();
}

void Wire::move(std::string& text) {
  if (!is_reading_) return avro::write_bytes(out_, text);
  text = in_.read_bytes();
}

size_t Wire::move_count(size_t count) {
  if (is_reading_) return in_.read_item_count();
  move(count);
  return count;
}

void Wire::move(Properties& properties) {
  std::vector<std::string> flat;
  for (const auto& [key, value] : properties) flat.insert(flat.end(), {key, value});
  move(flat);
  for (size_t i = 0; is_reading_ && i + 1 < flat.size(); i += 2) properties[flat[i]] = flat[i + 1];
}

void Wire::move(Value& value) {
  Kind kind = kind_of(value);
  move(kind);
  // Moves the form that `get` gives the value, and when reading makes the value of it with `make`.
  const auto as = [&](auto get, auto make) {
    auto form = is_reading_ ? decltype(get())() : get();
    move(form);
    if (is_reading_) value = Value(make(std::move(form)));
  };
  const auto same = [](auto form) { return form; };
  switch (kind) {
    case Kind::kBoolean: return as([&] { return value.boolean(); }, same);
    case Kind::kInteger: return as([&] { return value.integer(); }, same);
    case Kind::kBytes: return as([&] { return value.bytes(); }, same);
    case Kind::kList: return as([&] { return value.list(); }, same);
    case Kind::kUnscaled:
      return as([&] { return to_big_endian(value.unscaled()); }, from_big_endian);
    case Kind::kReal:
      return as([&] { return std::bit_cast<int64_t>(value.real()); },
                [](int64_t bits) { return std::bit_cast<double>(bits); });
    default: return;
  }
}

void members(Wire& wire, Type& type) {
  wire(type.id, type.precision, type.scale, type.length, type.parameters, type.fields);
}

void members(Wire& wire, Field& field) {
  wire(field.id, field.name, field.type, field.required, field.doc, field.initial_default,
       field.write_default);
}

void members(Wire& wire, Condition& condition) {
  wire(condition.op, condition.negated, condition.field_id, condition.type, condition.in_struct,
       condition.values);
}

void members(Wire& wire, Predicate& predicate) {
  wire(predicate.condition, predicate.is_or, predicate.operands);
}

// Each binds every member by name, so that a new one cannot be left behind unnoticed.
void members(Wire& wire, ColumnMetrics& metrics) {
  auto& [field_id, size, values, nulls, nans, lower, upper] = metrics;
  wire(field_id, size, values, nulls, nans, lower, upper);
}

void members(Wire& wire, DataFile& file) {
  auto& [content, path, format, spec_id, partition, rows, bytes, metrics, key, splits, equality_ids,
         order_id, first_row_id, target, offset, size] = file;
  wire(content, path, format, spec_id, partition, rows, bytes, metrics, key, splits, equality_ids,
       order_id, first_row_id, target, offset, size);
}

void members(Wire& wire, ManifestEntry& entry) {
  auto& [status, snapshot_id, sequence_number, file_sequence_number, file] = entry;
  wire(status, snapshot_id, sequence_number, file_sequence_number, file);
}

void members(Wire& wire, FileTask& task) {
  auto& [entry, deletes, residual, deleted_by, counted_columns] = task;
  wire(entry, deletes, residual, deleted_by, counted_columns);
}

}  // namespace nunatak::wire
