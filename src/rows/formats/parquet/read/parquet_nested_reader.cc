// Reads structs, lists and maps. Each leaf is decoded with its levels, and every array above a leaf
// takes its nulls and offsets from the levels of its first.

#include <numeric>

#include "rows/arrow/compact_arrays.h"
#include "rows/formats/parquet/read/parquet_levels.h"

namespace nunatak {
namespace {

using parquet::arrow::SchemaField;
using parquet::internal::LevelInfo;
using Data = std::shared_ptr<arrow::ArrayData>;
using Bytes = std::vector<uint8_t>;

// Of an array whose rows have these flags of 0 or 1.
Data with_validity(std::shared_ptr<arrow::DataType> type, const uint8_t* flags, int64_t rows) {
  const int64_t nulls = std::count(flags, flags + rows, 0);
  std::shared_ptr<arrow::Buffer> bits =
      nulls > 0 ? unwrap(arrow::AllocateEmptyBitmap(rows)) : nullptr;
  if (bits) write_bits(flags, rows, bits->mutable_data(), 0);
  return arrow::ArrayData::Make(std::move(type), rows, {std::move(bits)}, nulls);
}

class Leaf {
 public:
  Leaf(const ParquetFile& file, const parquet::ColumnChunkMetaData& chunk, const SchemaField& field,
       WantedPages pages, bool keeps_compact)
      : field_(field),
        pages_(file.input, std::move(pages), chunk.compression()),
        values_(FlatValues::make(*file.metadata->schema()->Column(field.column_index),
                                 field.field->type(), INT32_MAX,
                                 keeps_compact && field.level_info.rep_level == 0)),
        repetition_(Levels::Kind::kRepetition, field.level_info.rep_level),
        definition_(Levels::Kind::kDefinition, field.level_info.def_level),
        left_in_chunk_(chunk.num_values()) {}

  // Decodes so many rows, or as many as are left, and says how many.
  int64_t read(int64_t max_rows) {
    values_->start_array(std::max(max_rows, std::ssize(is_valid_) * 9 / 8));
    for (Bytes* levels : {&repeated, &defined, &is_valid_}) levels->clear();
    int64_t rows = 0;
    while ((rows < max_rows || is_repeated()) && has_levels()) {
      size_t count = std::min<size_t>(defined_ahead_.size(), max_rows - rows);
      int64_t starts = static_cast<int64_t>(count);
      if (is_repeated()) {
        count = repeated_ahead_.size();
        starts = std::ranges::count(repeated_ahead_, 0);
        while (starts > max_rows - rows) starts -= repeated_ahead_[--count] == 0;
      }
      take(count);
      rows += starts;
      if (!defined_ahead_.empty()) break;
    }
    if (!repeated.empty() && repeated[0] != 0) fail(kCorrupt, "a list goes on before it begins");
    return rows;
  }

  void skip(int64_t rows) {
    while (rows > 0) {
      if (!is_repeated() && defined_ahead_.empty() && has_page() && left_in_page_ <= rows) {
        rows -= std::exchange(left_in_page_, 0);
        continue;
      }
      const int64_t in_page = std::ssize(defined_ahead_) + left_in_page_;
      const int64_t passed = read(std::min({rows, kNearRows, is_repeated() ? rows : in_page}));
      if (passed == 0) fail(kCorrupt, "a column has fewer rows than its row group");
      rows -= passed;
    }
  }

  Data finish() {
    Data array = with_validity(field_.field->type(), is_valid_.data(), std::ssize(is_valid_));
    values_->finish_array(*array);
    return array;
  }

  // The levels of the rows that were read last. There are none of repetition outside a list.
  Bytes repeated;
  Bytes defined;

 private:
  bool is_repeated() const { return field_.level_info.rep_level > 0; }

  bool has_page() {
    while (left_in_page_ == 0) {
      unloaded_ = pages_.next_data_page();
      if (!unloaded_) return false;
      left_in_page_ = unloaded_->header.values;
      left_in_chunk_ -= left_in_page_;
      if (left_in_chunk_ < 0) fail(kCorrupt, "a column has more values than its footer says");
    }
    return true;
  }

  bool has_levels() {
    if (!defined_ahead_.empty()) return true;
    if (!has_page()) return false;
    if (const auto page = std::exchange(unloaded_, std::nullopt)) {
      std::string_view body = pages_.load(*page, body_);
      repetition_.start_page(page->header, body);
      definition_.start_page(page->header, body);
      values_->start_page(page->header, body, pages_);
    }
    const auto count =
        static_cast<int>(std::min<int64_t>(left_in_page_, FlatValues::kMaxValuesAtOnce));
    if (is_repeated()) repeated_ahead_ = repetition_.next(count);
    defined_ahead_ = definition_.next(count);
    left_in_page_ -= count;
    return true;
  }

  void take(size_t count) {
    const auto levels = defined_ahead_.first(count);
    defined_ahead_ = defined_ahead_.subspan(count);
    defined.insert(defined.end(), levels.begin(), levels.end());
    if (is_repeated()) {
      repeated.insert(repeated.end(), repeated_ahead_.data(), repeated_ahead_.data() + count);
      repeated_ahead_ = repeated_ahead_.subspan(count);
    }
    // An empty or null list above has a level, but no row in this array.
    const uint32_t has_row = field_.level_info.repeated_ancestor_def_level;
    const uint32_t has_value = field_.level_info.def_level;
    const auto present = static_cast<int>(std::ranges::count(levels, has_value));
    const int64_t rows =
        std::ranges::count_if(levels, [=](uint32_t level) { return level >= has_row; });
    values_->reserve(std::ssize(is_valid_) + rows);
    if (present > 0) values_->append(present);
    if (present == rows) return is_valid_.resize(is_valid_.size() + rows, 1);
    std::array<uint8_t, FlatValues::kMaxValuesAtOnce> flags;
    for (size_t row = 0; const uint32_t level : levels) {
      flags[row] = level == has_value;
      row += level >= has_row;
    }
    Presence presence{static_cast<int>(rows)};
    write_bits(flags.data(), rows, presence.bits.data(), 0);
    values_->spread(present, presence);
    is_valid_.insert(is_valid_.end(), flags.begin(), flags.begin() + rows);
  }

  const SchemaField& field_;
  ChunkPages pages_;
  std::unique_ptr<FlatValues> values_;
  Levels repetition_;
  Levels definition_;
  std::optional<ChunkPages::Page> unloaded_;
  PageBuffer body_;
  int64_t left_in_chunk_;
  int64_t left_in_page_ = 0;  // Past those ahead.
  std::span<const uint32_t> repeated_ahead_;
  std::span<const uint32_t> defined_ahead_;
  Bytes is_valid_;
};

// A part of the column's schema that has leaves to read.
struct Node {
  const SchemaField* field = nullptr;
  std::shared_ptr<arrow::DataType> type;
  Leaf* first_leaf = nullptr;
  std::vector<Node> children;
};

Data make_struct(const Node& node) {
  const LevelInfo info = node.field->level_info;
  const Leaf& leaf = *node.first_leaf;
  const auto flags = std::make_unique_for_overwrite<uint8_t[]>(leaf.defined.size());
  const auto* const defined = leaf.defined.data();
  const auto* const repeated = leaf.repeated.data();
  const auto count = std::ssize(leaf.defined);
  uint8_t* const out = flags.get();
  int64_t rows = 0;
  if (leaf.repeated.empty()) {
    for (; rows < count; ++rows) out[rows] = defined[rows] >= info.def_level;
  }
  for (int64_t i = 0; i < count && !leaf.repeated.empty(); ++i) {
    out[rows] = defined[i] >= info.def_level;
    rows += (defined[i] >= info.repeated_ancestor_def_level) & (repeated[i] <= info.rep_level);
  }
  return with_validity(node.type, out, rows);
}

Data make_list(const Node& node) {
  const LevelInfo info = node.field->level_info;
  const auto* const defined = node.first_leaf->defined.data();
  const auto* const repeated = node.first_leaf->repeated.data();
  const auto count = std::ssize(node.first_leaf->defined);
  if (count >= INT32_MAX) fail(kUnsupported, "the lists of a batch have over 2 billion values");
  const auto flags = std::make_unique_for_overwrite<uint8_t[]>(count);
  std::shared_ptr<arrow::Buffer> offsets = unwrap(arrow::AllocateBuffer((count + 1) * 4));
  auto* const starts = offsets->mutable_data_as<int32_t>();
  uint8_t* const out = flags.get();
  int64_t rows = 0;
  int32_t elements = 0;
  for (int64_t i = 0; i < count; ++i) {
    const int level = defined[i];
    const int repeats = repeated[i];
    starts[rows] = elements;
    out[rows] = level >= info.def_level - 1;
    rows += (level >= info.repeated_ancestor_def_level) & (repeats < info.rep_level);
    elements += (level >= info.def_level) & (repeats <= info.rep_level);
  }
  starts[rows] = elements;
  Data list = with_validity(node.type, out, rows);
  list->buffers.push_back(arrow::SliceBuffer(std::move(offsets), 0, (rows + 1) * 4));
  return list;
}

Data assemble(const Node& node) {
  if (node.children.empty()) return node.first_leaf->finish();
  const bool is_struct = node.type->id() == arrow::Type::STRUCT;
  Data array = is_struct ? make_struct(node) : make_list(node);
  const int64_t rows_below =
      is_struct ? array->length : array->GetValues<int32_t>(1)[array->length];
  for (const Node& child : node.children) {
    if (array->child_data.emplace_back(assemble(child))->length != rows_below)
      fail(kCorrupt, "the parts of a nested column differ in length");
  }
  if (is_struct) array->type = struct_type_for(node.type, array->child_data);
  if (node.type->id() == arrow::Type::MAP && array->child_data[0]->child_data[0]->null_count > 0)
    fail(kCorrupt, "a map has a null key");
  return array;
}

class NestedColumn : public ColumnSource {
 public:
  // False if Arrow must read it.
  bool open(const ParquetFile& file, const parquet::RowGroupMetaData& row_group,
            const std::map<int, WantedPages>& wanted, bool keeps_compact) {
    const SchemaField* top = nullptr;
    for (const auto& [leaf, pages] : wanted) {
      const auto chunk = row_group.ColumnChunk(leaf);
      check(file.manifest.GetColumnField(leaf, &top));
      // Page headers count values, so the rows that an index lists could not be checked.
      const bool is_beyond_us =
          top->level_info.rep_level > 0 &&
          (!pages.rows_at.empty() ||
           std::ranges::count(chunk->encodings(), parquet::Encoding::BIT_PACKED) > 0);
      if (is_beyond_us || top->level_info.def_level > UINT8_MAX || !can_decode(file, *chunk, leaf))
        return false;
      leaves_.try_emplace(leaf, file, *chunk, *top, pages, keeps_compact);
    }
    while (const SchemaField* parent = file.manifest.GetParent(top)) top = parent;
    return describe(*top, root_);
  }

  ArrayPtr next(int64_t wanted_rows) override {
    for (auto& [index, leaf] : leaves_) {
      if (leaf.read(wanted_rows) == 0) return nullptr;
    }
    return arrow::MakeArray(assemble(root_));
  }

  int64_t skip(int64_t max_rows) override {
    for (auto& [index, leaf] : leaves_) leaf.skip(max_rows);
    return max_rows;
  }

 private:
  // Leaves `node` without a leaf if none below it is wanted.
  bool describe(const SchemaField& field, Node& node) {
    node = {&field, field.field->type()};
    if (const auto leaf = leaves_.find(field.column_index); leaf != leaves_.end())
      node.first_leaf = &leaf->second;
    arrow::FieldVector members;
    for (const SchemaField& member : field.children) {
      Node child;
      if (!describe(member, child)) return false;
      if (child.first_leaf == nullptr) continue;
      members.push_back(member.field->WithType(child.type));
      node.children.push_back(std::move(child));
    }
    if (node.children.empty()) return true;
    node.first_leaf = node.children[0].first_leaf;
    switch (node.type->id()) {
      case arrow::Type::STRUCT: node.type = arrow::struct_(members); return true;
      case arrow::Type::LIST: node.type = arrow::list(members[0]); return true;
      case arrow::Type::MAP: {
        const auto map = arrow::MapType::Make(members[0]);
        node.type = map.ValueOr(nullptr);
        return map.ok();
      }
      default: return false;
    }
  }

  std::map<int, Leaf> leaves_;
  Node root_;
};

}  // namespace

std::unique_ptr<ColumnSource> read_nested_column(const ParquetFile& file,
                                                 const parquet::RowGroupMetaData& row_group,
                                                 const std::map<int, WantedPages>& leaves,
                                                 bool keeps_compact) {
  auto column = std::make_unique<NestedColumn>();
  return column->open(file, row_group, leaves, keeps_compact) ? std::move(column) : nullptr;
}

}  // namespace nunatak
