// Puts shredded variants together again, as Parquet's VariantShredding.md says.
#include "rows/arrow/variant_arrays.h"

#include <arrow/compute/cast.h>

#include "kernel/base/text.h"
#include "kernel/types/variant/variant_builder.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/arrow/convert.h"

namespace nunatak {
namespace {

using Id = arrow::Type;
using Bytes = std::shared_ptr<arrow::BinaryArray>;

[[noreturn]] void fail_damaged(std::string_view problem) {
  fail(kCorrupt, "invalid shredded variant: {}", problem);
}

ArrayPtr child_of(const arrow::Array& group, const std::string& name) {
  if (group.type_id() != Id::STRUCT) fail_damaged("a field or element is not a group");
  const ArrayPtr child = static_cast<const arrow::StructArray&>(group).GetFieldByName(name);
  return child ? plain_array(child) : nullptr;
}

Bytes bytes_child_of(const arrow::Array& group, const std::string& name) {
  const ArrayPtr child = child_of(group, name);
  if (!child) return nullptr;
  return std::static_pointer_cast<arrow::BinaryArray>(
      convert(child, TypeId::kBinary, false, kCorrupt));
}

// The keys of one row. Rows often share them.
class Dictionary {
 public:
  void use(std::string_view metadata) {
    if (keys_ && metadata == metadata_) return;
    keys_.emplace(metadata_ = metadata);
    ids_.clear();
    for (uint32_t id = 0; id < keys_->size(); ++id) ids_.emplace_back((*keys_)[id], id);
    std::ranges::sort(ids_);
  }

  const VariantKeys& keys() const { return keys_.value(); }

  uint32_t id_of(std::string_view key) const {
    const auto found = std::ranges::lower_bound(ids_, Entry(key, 0));
    if (found != ids_.end() && found->first == key) return found->second;
    fail_damaged(str("the key {} is not in its metadata", excerpt(key)));
  }

 private:
  using Entry = std::pair<std::string_view, uint32_t>;

  std::string_view metadata_;
  std::optional<VariantKeys> keys_;
  std::vector<Entry> ids_;
};

// A group of `value` and `typed_value`.
class Shredded {
 public:
  Shredded(ArrayPtr group, std::string key, int depth)
      : key_(std::move(key)),
        group_(std::move(group)),
        value_(bytes_child_of(*group_, "value")),
        typed_(child_of(*group_, "typed_value")) {
    if (depth > kMaxNesting) fail_damaged(str("it nests past the limit of {} levels", kMaxNesting));
    if (!typed_) return;
    const Id::type id = typed_->type_id();
    if (id == Id::STRUCT) {
      const auto& object = static_cast<const arrow::StructArray&>(*typed_);
      for (int i = 0; i < object.num_fields(); ++i) {
        inner_.emplace_back(object.field(i), object.type()->field(i)->name(), depth + 1);
      }
      std::ranges::sort(inner_, {}, &Shredded::key_);
    } else if (id == Id::LIST || id == Id::LARGE_LIST) {
      typed_ = unwrap(arrow::compute::Cast(*typed_, arrow::list(typed_->type()->field(0))));
      inner_.emplace_back(static_cast<const arrow::ListArray&>(*typed_).values(), "", depth + 1);
    } else {
      learn_primitive();
    }
  }

  // False if the value is missing.
  bool append(int64_t row, const Dictionary& dictionary, std::string& out) const {
    if (group_->IsNull(row)) return false;
    const bool has_value = value_ && value_->IsValid(row);
    if (!typed_ || typed_->IsNull(row)) {
      if (has_value) out += VariantView(dictionary.keys(), value_->GetView(row)).bytes();
      return has_value;
    }
    if (typed_->type_id() == Id::STRUCT) {
      append_object(row, has_value, dictionary, out);
    } else if (has_value) {
      fail_damaged("a value is both shredded and not");
    } else if (typed_->type_id() == Id::LIST) {
      append_array(row, dictionary, out);
    } else if (integer_bytes_ > 0) {
      append_variant_integer(out, value_at(*typed_, row).integer(), integer_bytes_);
    } else {
      append_variant_primitive(out, type_, value_at(*typed_, row));
    }
    return true;
  }

  void append_or_null(int64_t row, const Dictionary& dictionary, std::string& out) const {
    if (!append(row, dictionary, out)) append_variant_primitive(out, {}, {});
  }

 private:
  void learn_primitive() {
    const arrow::DataType& stored = *typed_->type();
    type_ = from_arrow(arrow::Field("typed_value", typed_->type())).type;
    if (type_.length == 16) type_ = TypeId::kUuid;
    if (type_.is_nested() || type_.id == TypeId::kFixed ||
        arrow::is_unsigned_integer(stored.id())) {
      fail_damaged(str("no variant has the type {}", stored.ToString()));
    }
    if (arrow::is_integer(stored.id())) integer_bytes_ = stored.byte_width();
    typed_ = convert(typed_, type_, false, kCorrupt);
  }

  void append_array(int64_t row, const Dictionary& dictionary, std::string& out) const {
    const auto& list = static_cast<const arrow::ListArray&>(*typed_);
    VariantContainer array(out);
    for (int64_t i = list.value_offset(row); i < list.value_offset(row + 1); ++i) {
      inner_[0].append_or_null(i, dictionary, out);
      array.end_item();
    }
    array.close_array();
  }

  void append_object(int64_t row, bool has_rest, const Dictionary& dictionary,
                     std::string& out) const {
    VariantContainer object(out);
    for (const Shredded& field : inner_) {
      if (field.append(row, dictionary, out)) {
        object.end_item(field.key_, dictionary.id_of(field.key_));
      }
    }
    if (has_rest) {
      const VariantView rest(dictionary.keys(), value_->GetView(row));
      if (!rest.is_object()) fail_damaged("a value that is no object has shredded fields");
      rest.validate();
      for (uint32_t i = 0; i < rest.size(); ++i) {
        // Where a writer has put a key in both places, the shredded one decides.
        if (std::ranges::binary_search(inner_, rest.key(i), std::less(), &Shredded::key_)) continue;
        out += rest.item(i).bytes();
        object.end_item(rest.key(i), rest.key_id(i));
      }
    }
    object.close_object();
  }

  std::string key_;
  ArrayPtr group_;
  Bytes value_;
  ArrayPtr typed_;
  Type type_;
  int integer_bytes_ = 0;
  std::vector<Shredded> inner_;  // An object's fields by key, or an array's element.
};

}  // namespace

bool is_variant_storage(const arrow::DataType& type) {
  std::set<std::string> names;
  for (const auto& field : type.fields()) names.insert(field->name());
  const size_t values = names.erase("value") + names.erase("typed_value");
  if (type.id() != Id::STRUCT || values == 0 || names != std::set<std::string>{"metadata"}) {
    return false;
  }
  const auto metadata = static_cast<const arrow::StructType&>(type).GetFieldByName("metadata");
  return metadata && from_arrow(*metadata).type.id == TypeId::kBinary;
}

ArrayPtr unshred(const ArrayPtr& storage) {
  const auto type = to_arrow(TypeId::kVariant);
  const Bytes metadata = bytes_child_of(*storage, "metadata");
  const Bytes whole = bytes_child_of(*storage, "value");
  if (!child_of(*storage, "typed_value") && storage->offset() == 0 &&
      metadata->null_count() + whole->null_count() == 0) {
    return std::make_shared<arrow::StructArray>(type, storage->length(),
                                                arrow::ArrayVector{metadata, whole},
                                                storage->null_bitmap(), storage->null_count());
  }
  const Shredded root(storage, "", 0);
  const auto builder = unwrap(arrow::MakeBuilder(type));
  auto& rows = static_cast<arrow::StructBuilder&>(*builder);
  Dictionary dictionary;
  std::string value;
  for (int64_t row = 0; row < storage->length(); ++row) {
    if (storage->IsNull(row)) {
      check(rows.AppendNull());
      continue;
    }
    if (metadata->IsNull(row)) fail(kCorrupt, "invalid variant: it has no metadata");
    check(rows.Append());
    check(static_cast<arrow::BinaryBuilder&>(*rows.child(0)).Append(metadata->GetView(row)));
    auto& values = static_cast<arrow::BinaryBuilder&>(*rows.child(1));
    if (storage->num_fields() == 2 && whole && whole->IsValid(row)) {
      check(values.Append(whole->GetView(row)));
      continue;
    }
    value.clear();
    dictionary.use(metadata->GetView(row));
    root.append_or_null(row, dictionary, value);
    check(values.Append(value));
  }
  return unwrap(builder->Finish());
}

}  // namespace nunatak
