// Variants: their binary encoding, their JSON, and paths into them.
#include "fuzz/fuzzing.h"
#include "kernel/types/value_text.h"
#include "kernel/types/variant/variant_builder.h"

namespace nunatak::test {
namespace {

std::string json_of(const Value& variant) { return format_value(TypeId::kVariant, variant); }

void check_rebuilt(const Value& variant) {
  VariantBuilder builder;
  builder.add(TypeId::kVariant, variant);
  require(json_of(builder.finish()) == json_of(variant), "a copy has the same JSON");
}

void read_binary(std::string_view metadata, std::string_view value) {
  is_accepted([&] {
    const VariantKeys keys(metadata);
    const VariantView view(keys, value);
    view.find("a");
    view.find(int64_t{1});
  });
  if (!is_accepted([&] { validate_variant(metadata, value); })) return;
  const std::string json = json_of(Value(Value::List{std::string(metadata), std::string(value)}));
  require(is_accepted([&] { Json::parse(json); }), "a valid variant prints as JSON");
}

void read_text(std::string_view text) {
  is_accepted([&] { parse_variant_path(text); });
  Value variant;
  if (!is_accepted([&] { variant = parse_variant(text); })) return;
  check_rebuilt(variant);
  const std::string json = json_of(variant);
  require(json_of(parse_variant(json)) == json || json.find_first_of(".e") != json.npos,
          "what we print reads back the same, but for the spelling of fractions");
}

// As binary, the input is the size of the metadata in one byte, the metadata and the value.
void fuzz(std::string_view input) {
  read_text(input);
  if (input.empty()) return;
  const std::string_view metadata = input.substr(1, static_cast<uint8_t>(input[0]));
  read_binary(metadata, input.substr(1 + metadata.size()));
}

}  // namespace
}  // namespace nunatak::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  nunatak::test::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
