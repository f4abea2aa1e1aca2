#include "remote/credentials/settings.h"

#include <algorithm>
#include <cstdlib>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "kernel/metadata/properties.h"
#include "remote/http/url.h"

namespace nunatak {

std::string first_setting(const Properties& settings,
                          std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    if (std::string value = text_property(settings, key); !value.empty()) return value;
  }
  return "";
}

std::string first_variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') return value;
  }
  return "";
}

Properties settings_below(const Properties& settings, std::string_view prefix) {
  Properties below;
  for (const auto& [key, value] : settings) {
    if (key.starts_with(prefix)) below[key.substr(prefix.size())] = value;
  }
  return below;
}

void require_together(const Properties& settings, std::initializer_list<std::string_view> keys) {
  const auto is_given = [&](std::string_view key) { return !text_property(settings, key).empty(); };
  const auto* given = std::ranges::find_if(keys, is_given);
  const auto* missing = std::ranges::find_if_not(keys, is_given);
  if (given != keys.end() && missing != keys.end()) {
    fail(kInvalidArgument, "{} is set, so {} must be too", *given, *missing);
  }
}

std::string endpoint_url(std::string_view source, const std::string& text) {
  const Url url = at_place(
      source, [&] { return Url::parse(text.find("://") == text.npos ? "https://" + text : text); });
  return std::string(without_trailing_slash(url.shown()));
}

bool is_plain_name(std::string_view text) {
  return text.find_first_not_of('.') != text.npos && std::ranges::all_of(text, [](char c) {
           return is_letter(c) || is_digit(c) || c == '.' || c == '-' || c == '_';
         });
}

Tuning::Tuning(const Properties& settings, std::string_view prefix) {
  const auto number = [&](std::string_view name, double usual, double least, double most) {
    const std::string key = str("{}.{}", prefix, name);
    const std::string text = text_property(settings, key);
    const double value = text.empty() ? usual : parse_number<double>(text).value_or(-1);
    if (value >= least && value <= most) return value;
    fail(kInvalidArgument, "{} must be a number from {} to {}, not {}", key, least, most,
         excerpt(text));
  };
  constexpr double kDaySeconds = 86'400;
  constexpr double kMiB = 1 << 20;
  http.connect_timeout_ms = int64_t(1000 * number("connect-timeout", 10, 0.01, kDaySeconds));
  http.stall_timeout_ms = int64_t(1000 * number("request-timeout", 30, 0.01, kDaySeconds));
  http.proxy = text_property(settings, str("{}.proxy-uri", prefix));
  retry.max_attempts = 1 + int(number("retry.num-retries", 7, 0, 1000));
  retry.first_wait_ms = int64_t(number("retry.min-wait-ms", 100, 1, 1000 * kDaySeconds));
  retry.longest_wait_ms = int64_t(number("retry.max-wait-ms", 10'000, 1, 1000 * kDaySeconds));
  retry.total_ms = std::max(retry.total_ms,
                            retry.max_attempts * (http.stall_timeout_ms + retry.longest_wait_ms));
  requests_at_once = int(number("max-concurrency", 32, 1, 1024));
  // GCS takes only multiples of this.
  constexpr int64_t kStep = 256 << 10;
  part_bytes = int64_t(number("multipart.part-size-bytes", 8 * kMiB, 5 * kMiB, 2048 * kMiB));
  part_bytes -= part_bytes % kStep;
}

}  // namespace nunatak
