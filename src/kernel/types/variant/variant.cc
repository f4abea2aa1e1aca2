#include "kernel/types/variant/variant.h"

#include "kernel/base/bytes.h"
#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/types/value_text.h"

namespace nunatak {
namespace {

using enum TypeId;

[[noreturn]] void fail_damaged(std::string_view problem) {
  fail(kCorrupt, "invalid variant: {}", problem);
}

std::string_view take(std::string_view& bytes, uint64_t count) {
  if (count > bytes.size()) fail_damaged("it is cut short");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

uint32_t unsigned_at(const char* numbers, size_t width, size_t index) {
  uint32_t number = 0;
  for (size_t i = 0; i < width; ++i) {
    number |= uint32_t{static_cast<uint8_t>(numbers[index * width + i])} << 8 * i;
  }
  return number;
}

uint32_t take_unsigned(std::string_view& bytes, size_t width) {
  return unsigned_at(take(bytes, width).data(), width, 0);
}

Int128 signed_from(std::string_view bytes) {
  Int128 number = bytes.back() & 0x80 ? -1 : 0;
  std::memcpy(&number, bytes.data(), bytes.size());
  return number;
}

struct Layout {
  TypeId type;
  int bytes;  // -1 if a length comes first.
};

// By VariantCode.
constexpr Layout kLayouts[] = {
    {kUnknown, 0},  {kBoolean, 0}, {kBoolean, 0},     {kInt, 1},           {kInt, 2},
    {kInt, 4},      {kLong, 8},    {kDouble, 8},      {kDecimal, 5},       {kDecimal, 9},
    {kDecimal, 17}, {kDate, 4},    {kTimestampTz, 8}, {kTimestamp, 8},     {kFloat, 4},
    {kBinary, -1},  {kString, -1}, {kTime, 8},        {kTimestampTzNs, 8}, {kTimestampNs, 8},
    {kUuid, 16},
};

unsigned header_of(std::string_view bytes) { return static_cast<uint8_t>(bytes[0]) >> 2; }

}  // namespace

VariantKeys::VariantKeys(std::string_view metadata) {
  check_variant_size(metadata.size(), kCorrupt);
  const uint32_t header = take_unsigned(metadata, 1);
  if ((header & 0xF) != 1) {
    fail(kUnsupported, "version {} of the variant encoding is not supported", header & 0xF);
  }
  width_ = (header >> 6) + 1;
  count_ = take_unsigned(metadata, width_);
  if (count_ == 0) return;  // Some writers then leave out the one offset.
  offsets_ = take(metadata, (uint64_t{count_} + 1) * width_);
  text_ = metadata;
}

std::string_view VariantKeys::operator[](uint32_t id) const {
  if (id >= count_) fail_damaged("a key is not in its metadata");
  const uint32_t begin = unsigned_at(offsets_.data(), width_, id);
  const uint32_t end = unsigned_at(offsets_.data(), width_, size_t{id} + 1);
  if (begin > end || end > text_.size()) fail_damaged("a key lies outside its metadata");
  return text_.substr(begin, end - begin);
}

VariantView::VariantView(const VariantKeys& keys, std::string_view bytes)
    : keys_(&keys), bytes_(bytes), data_(bytes) {
  basic_ = static_cast<VariantBasic>(take_unsigned(data_, 1) & 3);
  const unsigned header = header_of(bytes);
  if (is_object() || is_array()) {
    read_container(header);
  } else if (basic_ == VariantBasic::kShortString) {
    data_ = take(data_, header);
  } else if (header < std::size(kLayouts)) {
    const int size = kLayouts[header].bytes;
    const uint32_t length = size < 0 ? take_unsigned(data_, 4) : size;
    data_ = take(data_, length);
  } else {
    fail(kUnsupported, "the variant type {} is not supported", header);
  }
  bytes_ = bytes.substr(0, data_.data() + data_.size() - bytes.data());
  check_variant_size(bytes_.size(), kCorrupt);
}

void VariantView::read_container(unsigned header) {
  offset_width_ = (header & 3) + 1;
  id_width_ = is_object() ? (header >> 2 & 3) + 1 : 0;
  const bool is_large = (header >> (is_object() ? 4 : 2) & 1) != 0;
  count_ = take_unsigned(data_, is_large ? 4 : 1);
  ids_ = take(data_, uint64_t{count_} * id_width_).data();
  offsets_ = take(data_, (uint64_t{count_} + 1) * offset_width_).data();
  data_ = take(data_, unsigned_at(offsets_, offset_width_, count_));
}

VariantView::Primitive VariantView::primitive() const {
  const unsigned code = header_of(bytes_);
  const TypeId type = basic_ == VariantBasic::kShortString ? kString : kLayouts[code].type;
  switch (type) {
    case kUnknown: return {};
    case kBoolean: return {type, static_cast<VariantCode>(code) == VariantCode::kTrue};
    case kFloat: return {type, double{load_little_endian<float>(data_.data())}};
    case kDouble: return {type, load_little_endian<double>(data_.data())};
    case kDecimal: {
      const int scale = static_cast<uint8_t>(data_[0]);
      if (scale > 38) fail_damaged("a decimal's scale is above 38");
      return {Type::decimal(38, scale), signed_from(data_.substr(1))};
    }
    case kString:
      if (!is_utf8(data_)) fail_damaged("a string is not UTF-8");
      [[fallthrough]];
    case kBinary:
    case kUuid: return {type, std::string(data_)};
    default: return {type, static_cast<int64_t>(signed_from(data_))};
  }
}

VariantView VariantView::item(uint32_t index) const {
  std::string_view rest = data_;
  take(rest, unsigned_at(offsets_, offset_width_, index));
  return {*keys_, rest};
}

uint32_t VariantView::key_id(uint32_t index) const { return unsigned_at(ids_, id_width_, index); }

std::optional<VariantView> VariantView::find(const Step& step) const {
  if (const auto* index = std::get_if<int64_t>(&step)) {
    if (!is_array() || *index < 0 || *index >= count_) return std::nullopt;
    return item(static_cast<uint32_t>(*index));
  }
  // Keys are sorted, but by UTF-8 as the spec says or by UTF-16 as Java does.
  for (uint32_t i = 0; is_object() && i < count_; ++i) {
    if (key(i) == std::get<std::string>(step)) return item(i);
  }
  return std::nullopt;
}

void VariantView::validate() const {
  size_t key_bytes = 0;
  validate(0, key_bytes);
}

void VariantView::validate(int depth, size_t& key_bytes) const {
  if (depth > kMaxVariantNesting) {
    fail(kCorrupt, "a variant nests past the limit of {} levels", kMaxVariantNesting);
  }
  if (!is_object() && !is_array()) {
    primitive();
    return;
  }
  size_t used = 0;
  for (uint32_t i = 0; i < count_; ++i) {
    const VariantView inner = item(i);
    // Items that share their bytes could double the work at each level.
    used += inner.bytes_.size();
    if (used > data_.size()) fail_damaged("its items overlap");
    if (is_object()) {
      key_bytes += key(i).size();
      if (key_bytes > kMaxVariantKeyBytes) {
        fail(kCorrupt, "a variant's keys are past the limit of {} bytes", kMaxVariantKeyBytes);
      }
      if (!is_utf8(key(i))) fail_damaged("a key is not UTF-8");
      if (i > 0 && key(i) == key(i - 1)) fail_damaged("an object has a key twice");
    }
    inner.validate(depth + 1, key_bytes);
  }
}

void VariantView::write_valid_json(JsonWriter& out) const {
  if (!is_object() && !is_array()) {
    const auto [type, value] = primitive();
    return write_readable_json(out, type, value);
  }
  is_object() ? out.begin_object() : out.begin_array();
  for (uint32_t i = 0; i < count_; ++i)
    item(i).write_valid_json(is_object() ? out.key(key(i)) : out);
  is_object() ? out.end_object() : out.end_array();
}

void VariantView::write_json(JsonWriter& out) const {
  validate();
  write_valid_json(out);
}

std::string VariantView::to_json() const {
  JsonWriter out;
  write_json(out);
  return out.take();
}

const std::vector<Field>& variant_parts() {
  static const std::vector<Field> kParts{{.name = "metadata", .type = kBinary, .required = true},
                                         {.name = "value", .type = kBinary, .required = true}};
  return kParts;
}

void validate_variant(std::string_view metadata, std::string_view value) {
  const VariantKeys keys(metadata);
  VariantView(keys, value).validate();
}

void write_variant_json(JsonWriter& out, const Value& variant) {
  const VariantKeys keys(variant.list().at(0).bytes());
  VariantView(keys, variant.list().at(1).bytes()).write_json(out);
}

std::vector<VariantView::Step> parse_variant_path(std::string_view path) {
  const auto refuse = [&] {
    fail(kInvalidArgument, "{} is not a path such as $.name[0] or $['a name']", excerpt(path));
  };
  if (!path.starts_with('$')) refuse();
  std::vector<VariantView::Step> steps;
  for (std::string_view rest = path.substr(1); !rest.empty();) {
    if (rest[0] == '.') {
      const std::string_view key = rest.substr(1, rest.find_first_of(".[", 1) - 1);
      if (key.empty()) refuse();
      steps.emplace_back(std::string(key));
      rest.remove_prefix(key.size() + 1);
    } else if (rest.starts_with("['") || rest.starts_with("[\"")) {
      const size_t end = rest.find(std::string{rest[1], ']'}, 2);
      if (end == rest.npos) refuse();
      steps.emplace_back(std::string(rest.substr(2, end - 2)));
      rest.remove_prefix(end + 2);
    } else {
      const size_t end = rest.find(']');
      const auto index = parse_number<uint32_t>(rest.substr(1, end - 1));
      if (rest[0] != '[' || end == rest.npos || !index) refuse();
      steps.emplace_back(int64_t{index.value_or(0)});
      rest.remove_prefix(end + 1);
    }
  }
  return steps;
}

void check_variant_size(size_t size, ErrorCode code) {
  if (size > kMaxVariantBytes) {
    fail(code, "a variant is past the limit of {} bytes", kMaxVariantBytes);
  }
}

}  // namespace nunatak
