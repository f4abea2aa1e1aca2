#include "kernel/metadata/properties.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "kernel/metadata/encryption.h"
#include "kernel/metadata/ownership.h"
#include "kernel/types/name_mapping.h"

namespace nunatak {
namespace {

[[noreturn]] void fail_property(std::string_view key, std::string_view text,
                                std::string_view expected) {
  fail(kInvalidArgument, "the table property {} is {}, but must be {}", printable(key),
       excerpt(text), expected);
}

}  // namespace

std::string text_property(const Properties& properties, std::string_view key,
                          std::string_view fallback) {
  const auto found = properties.find(key);
  return found != properties.end() ? found->second : std::string(fallback);
}

std::optional<int64_t> number_property(const Properties& properties, std::string_view key) {
  const auto found = properties.find(key);
  if (found == properties.end()) return std::nullopt;
  const auto number = parse_number<int64_t>(trim(found->second));
  if (!number) fail_property(key, found->second, "a whole number");
  return number;
}

int64_t size_property(const Properties& properties, std::string_view key, int64_t fallback) {
  const int64_t size = number_property(properties, key).value_or(fallback);
  if (size < 1) fail_property(key, std::to_string(size), "above 0");
  return size;
}

bool flag_property(const Properties& properties, std::string_view key, bool fallback) {
  if (!properties.contains(key)) return fallback;
  return choice_property(properties, key, {"true", "false"}) == "true";
}

std::string choice_property(const Properties& properties, std::string_view key,
                            std::initializer_list<std::string_view> choices) {
  std::string choice = to_lower(trim(text_property(properties, key, *choices.begin())));
  if (std::ranges::count(choices, choice) == 0) {
    fail_property(key, choice, "one of " + join({choices.begin(), choices.end()}, ", "));
  }
  return choice;
}

MetricsMode MetricsMode::parse(std::string_view key, std::string_view text) {
  const std::string mode = to_lower(trim(text));
  if (mode == "none") return {false, 0};
  if (mode == "counts") return {true, 0};
  if (mode == "full") return {true, std::string::npos};
  constexpr std::string_view kOpening = "truncate(";
  if (mode.starts_with(kOpening) && mode.ends_with(')')) {
    const auto length =
        parse_number<size_t>(mode.substr(kOpening.size(), mode.size() - kOpening.size() - 1));
    if (length && *length > 0) return {true, *length};
  }
  fail_property(key, text, "none, counts, truncate(N) or full");
}

void validate_properties(const Properties& properties) {
  for (const auto& [key, value] : properties) {
    if (key.empty() || !is_utf8(key) || !is_utf8(value)) {
      fail(kInvalidArgument, "the table property {} must be UTF-8, with a name", excerpt(key));
    }
    if (key == "format-version" || key == "uuid" || key == "snapshot-count" ||
        key == "current-schema" || key.starts_with("current-snapshot-") ||
        key == "default-partition-spec" || key == "default-sort-order") {
      fail(kInvalidArgument, "the table property {} is reserved", key);
    }
    if (key == kKeyLengthProperty) key_length(properties);
    if (key == kMasterKeyProperty && value.empty()) fail_property(key, value, "a key's id");
    // A misspelling would leave the table in clear.
    if (to_lower(key).starts_with("encryption.") && key != kMasterKeyProperty &&
        key != kKeyLengthProperty) {
      fail(kUnsupported, "the table property {} is not supported; {} and {} are", excerpt(key),
           kMasterKeyProperty, kKeyLengthProperty);
    }
    if (key == kCreatedAtProperty || key == kClaimProperty) number_property(properties, key);
    if (key == kTakenFoldersProperty) {
      for (const std::string& folder : taken_folders({.properties = {{key, value}}})) {
        if (!NormalPath(folder).path.starts_with('/'))
          fail_property(key, folder, "absolute paths of folders, with commas between");
      }
    }
    if (key == kNameMappingProperty) parse_name_mapping(value);
    if (key.starts_with("write.metadata.metrics.column.") ||
        key == "write.metadata.metrics.default") {
      MetricsMode::parse(key, value);
    } else if (key.starts_with("write.") || key.starts_with("commit.") ||
               key.starts_with("history.expire.")) {
      if (key.find(".column.") != key.npos) continue;
      if (key.ends_with("-bytes") || key.ends_with("-limit")) size_property(properties, key, 1);
      for (const std::string_view ending : {"-ms", "-retries", "-max", "-level", "-to-merge"}) {
        if (key.ends_with(ending) && !key.ends_with("isolation-level")) {
          number_property(properties, key);
        }
      }
      if (key.ends_with(".enabled")) flag_property(properties, key, false);
    }
  }
  for (const std::string command : {"write.delete", "write.update", "write.merge"}) {
    choice_property(properties, command + ".mode", {"copy-on-write", "merge-on-read"});
    choice_property(properties, command + ".isolation-level", {"serializable", "snapshot"});
  }
  for (const std::string_view key : {"write.format.default", "write.delete.format.default"}) {
    choice_property(properties, key, {"parquet", "orc", "avro"});
  }
  choice_property(properties, "write.metadata.compression-codec", {"none", "gzip"});
}

}  // namespace nunatak
