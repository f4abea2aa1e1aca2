#include "rows/formats/parquet/write/parquet_leaves.h"

#include <numeric>

#include "kernel/types/variant/variant.h"

namespace nunatak {
namespace {

using enum TypeId;

constexpr int32_t kEnded = -1;

void add_paths(const Fields& fields, LeafPath& path, std::vector<LeafPath>& paths) {
  for (int i = 0; i < std::ssize(fields); ++i) {
    const Type& type = fields[i].type;
    const Fields& inner =
        type.id == kVariant && type.fields.empty() ? variant_parts() : type.fields;
    path.steps.push_back({&fields[i], i});
    inner.empty() ? paths.push_back(path) : add_paths(inner, path, paths);
    path.steps.pop_back();
  }
}

// One entry for each level that the leaf will have, on the way down to it.
struct Descent {
  void begin(int64_t rows) {
    if (has_begun) return;
    has_begun = true;
    places.resize(rows);
    std::iota(places.begin(), places.end(), 0);
    definition.assign(rows, depth);
    repetition.assign(rows, 0);
  }

  // Entries that go on have the definition `depth`, which is written only when they end.
  void end_at_nulls(const arrow::Array& array) {
    const uint8_t* const valid = array.null_bitmap_data();
    for (size_t i = 0; i < places.size(); ++i) {
      if (places[i] == kEnded || arrow::bit_util::GetBit(valid, array.offset() + places[i]))
        continue;
      places[i] = kEnded;
      definition[i] = depth;
    }
  }

  void enter(const arrow::ListArray& list) {
    const int32_t* const offsets = list.raw_value_offsets();
    const size_t most = places.size() + offsets[list.length()] - offsets[0];
    if (most > INT32_MAX) fail(kUnsupported, "the lists of a batch have over 2 billion values");
    std::vector<int32_t> inner(most);
    std::vector<uint32_t> defined(most);
    std::vector<uint32_t> repeated(most, ++lists);
    size_t at = 0;
    for (size_t i = 0; i < places.size(); ++i) {
      const bool has_ended = places[i] == kEnded;
      const int32_t first = has_ended ? 0 : offsets[places[i]];
      const int32_t count = has_ended ? 0 : offsets[places[i] + 1] - first;
      repeated[at] = repetition[i];
      defined[at] = has_ended ? definition[i] : depth;
      inner[at] = kEnded;
      for (int32_t item = 0; item < count; ++item) inner[at + item] = first + item;
      at += std::max(count, 1);
    }
    inner.resize(at);
    defined.resize(at);
    repeated.resize(at);
    places = std::move(inner);
    definition = std::move(defined);
    repetition = std::move(repeated);
    ++depth;
  }

  bool has_begun = false;  // Until then, each row is its own entry.
  uint32_t depth = 0;
  uint32_t lists = 0;
  std::vector<int32_t> places;  // In the present array.
  std::vector<uint32_t> definition;
  std::vector<uint32_t> repetition;
};

ArrayPtr values_at(const ArrayPtr& array, const std::vector<int32_t>& places) {
  if (places.empty()) return array->Slice(0, 0);
  if (places.back() - places.front() + 1 == std::ssize(places))
    return array->Slice(places.front(), std::ssize(places));
  const auto schema = arrow::schema({arrow::field("", array->type())});
  return take_rows(arrow::RecordBatch::Make(schema, array->length(), {array}), places)->column(0);
}

}  // namespace

std::vector<LeafPath> LeafPath::all_of(const Fields& fields) {
  std::vector<LeafPath> paths;
  LeafPath path;
  add_paths(fields, path, paths);
  return paths;
}

LeafRows::LeafRows(const LeafPath& path, const Batch& batch)
    : rows(batch->num_rows()), values(batch->column(path.steps[0].place)) {
  Descent descent;
  const auto refuse_null = [](const Field& field) {
    fail(kInvalidArgument, "the column {} is required, but holds a null", field.name);
  };
  for (size_t i = 1; i < path.steps.size(); ++i) {
    const Field& parent = *path.steps[i - 1].field;
    if (values->null_count() > 0) {
      descent.begin(rows);
      const auto ended_before = std::ranges::count(descent.places, kEnded);
      descent.end_at_nulls(*values);
      if (parent.required && std::ranges::count(descent.places, kEnded) > ended_before)
        refuse_null(parent);
    }
    descent.depth += !parent.required;
    if (parent.type.id == kList || parent.type.id == kMap) {
      descent.begin(rows);
      descent.enter(static_cast<const arrow::ListArray&>(*values));
      values = static_cast<const arrow::ListArray&>(*values).values();
    }
    if (parent.type.id != kList)
      values = static_cast<const arrow::StructArray&>(*values).field(path.steps[i].place);
  }
  if (descent.has_begun) {
    definition = std::move(descent.definition);
    repetition = std::move(descent.repetition);
    first_levels.resize(rows + 1);
    first_values.resize(rows + 1);
    std::vector<int32_t>& places = descent.places;
    const uint32_t with_value = descent.depth + !path.leaf().required;
    const bool has_nulls = values->null_count() > 0;
    int32_t row = 0;
    int32_t count = 0;
    for (int32_t i = 0; i < std::ssize(definition); ++i) {
      first_levels[row] = i;
      first_values[row] = count;
      row += repetition[i] == 0;
      const int32_t place = places[count] = places[i];
      const bool is_here = place != kEnded;
      if (is_here) definition[i] = with_value - (has_nulls && values->IsNull(place));
      count += is_here;
    }
    first_levels[rows] = static_cast<int32_t>(definition.size());
    first_values[rows] = count;
    places.resize(count);
    values = values_at(values, places);
  }
  if (path.leaf().required && values->null_count() > 0) refuse_null(path.leaf());
}

}  // namespace nunatak
