#include "rows/formats/parquet/read/parquet_levels.h"

#include <bit>

namespace nunatak {

void Levels::start_page(const PageHeader& header, std::string_view& body) {
  std::string_view runs = body.substr(
      0, kind_ == Kind::kRepetition ? header.repetition_bytes : header.definition_bytes);
  body.remove_prefix(runs.size());
  are_all_highest_ = max_level_ == 0;
  legacy_ = nullptr;
  if (max_level_ == 0) return;
  if (kind_ == Kind::kDefinition && header.level_encoding != parquet::Encoding::RLE) {
    legacy_ = std::make_unique<parquet::LevelDecoder>();
    body.remove_prefix(legacy_->SetData(
        header.level_encoding, static_cast<int16_t>(max_level_), header.values,
        reinterpret_cast<const uint8_t*>(body.data()), static_cast<int32_t>(body.size())));
    return;
  }
  if (header.type == parquet::PageType::DATA_PAGE) {
    const size_t size = load_little_endian<uint32_t>(body.data());
    if (4 + size > body.size()) fail(kCorrupt, "a page ends inside its levels");
    runs = body.substr(4, size);
    body.remove_prefix(4 + size);
  }
  runs_ = RunDecoder(runs, std::bit_width(max_level_));
  are_all_highest_ = runs_.starts_with(max_level_, header.values);
}

std::span<const uint32_t> Levels::next(int count) {
  const std::span levels(space_.data(), count);
  if (are_all_highest_) {
    std::ranges::fill(levels, max_level_);
    return levels;
  }
  if (legacy_) {
    std::vector<int16_t> narrow(count);
    if (legacy_->Decode(count, narrow.data()) != count) fail(kCorrupt, "a page lacks levels");
    std::ranges::copy(narrow, levels.begin());
  } else {
    runs_.read(levels);
  }
  if (greatest_of(levels) > max_level_) fail_level_too_high();
  return levels;
}

void Levels::next_bits(int count, Presence& presence) {
  presence.rows = count;
  legacy_ ? write_bits(next(count).data(), count, presence.bits.data(), 0)
          : runs_.read_bits(count, presence.bits.data());
}

}  // namespace nunatak
