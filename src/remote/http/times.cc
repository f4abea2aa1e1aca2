#include "remote/http/times.h"

#include <curl/curl.h>

#include <clocale>
#include <ctime>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/types/calendar.h"

namespace nunatak {

std::string format_time(int64_t ms, const char* pattern) {
  static auto* const kEnglish = newlocale(LC_TIME_MASK, "C", nullptr);
  const time_t seconds = ms / 1000;
  tm parts{};
  gmtime_r(&seconds, &parts);
  char text[64];
  return {text, strftime_l(text, sizeof text, pattern, &parts, kEnglish)};
}

int64_t parse_time_ms(const std::string& text) {
  if (const auto moment = parse_timestamp(text)) {
    return moment->seconds * 1000 + moment->nanoseconds / 1'000'000;
  }
  const time_t seconds = curl_getdate(text.c_str(), nullptr);
  if (seconds < 0) fail(kCorrupt, "{} is not a time", excerpt(text));
  return int64_t{seconds} * 1000;
}

}  // namespace nunatak
