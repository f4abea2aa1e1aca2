// Between text and bytes, and URLs.

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include "sql/spark/functions/families.h"
#include "sql/spark/values/regex.h"

namespace nunatak::spark {
namespace {

Value unhex(const Row& r) {
  const auto bytes = from_hex(r.text(0).size() % 2 == 0 ? r.text(0) : "0" + r.text(0));
  return bytes ? Value(*bytes) : Value();
}

Value base64_in_lines(const Row& r) {
  constexpr size_t kLine = 76;
  const std::string all = to_base64(r.text(0));
  std::string out;
  for (size_t at = 0; at < all.size(); at += kLine)
    out += (at > 0 ? "\r\n" : "") + all.substr(at, kLine);
  return out;
}

Value decode_base64(std::string digits, bool (*is_skipped)(char)) {
  std::erase_if(digits, is_skipped);
  const auto bytes = digits.find_first_of("-_") == digits.npos ? from_base64(digits) : std::nullopt;
  if (!bytes) fail(kInvalidArgument, "{} is not base64", excerpt(digits));
  return *bytes;
}

Value to_binary(const Row& r) {
  const std::string format = to_lower(r.text(1));
  if (format == "utf-8" || format == "utf8") return r[0];
  if (format == "base64")
    return decode_base64(r.text(0), [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); });
  Value bytes = format == "hex" ? unhex(r) : Value();
  if (bytes.is_null())
    fail(kInvalidArgument, "{} cannot be read as {}; the formats are hex, utf-8 and base64",
         excerpt(r.text(0)), excerpt(format));
  return bytes;
}

template <bool kEncodes>
Value recode(const Row& r) {
  std::string charset = to_upper(r.text(1));
  if (std::ranges::count(
          std::array{"UTF-8", "US-ASCII", "ISO-8859-1", "UTF-16", "UTF-16BE", "UTF-16LE", "UTF-32"},
          charset) == 0)
    fail(kInvalidArgument, "there is no character set {}", excerpt(r.text(1)));
  // Java writes these big-endian, the first after a mark.
  const bool has_mark = kEncodes && charset == "UTF-16" && !r.text(0).empty();
  if (kEncodes && (charset == "UTF-16" || charset == "UTF-32")) charset += "BE";
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUConverterPointer from(ucnv_open(kEncodes ? "UTF-8" : charset.c_str(), &status));
  const icu::LocalUConverterPointer to(ucnv_open(kEncodes ? charset.c_str() : "UTF-8", &status));
  ucnv_setToUCallBack(from.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  ucnv_setFromUCallBack(to.getAlias(), UCNV_FROM_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                        &status);
  std::string out(4 * r.text(0).size() + 4, '\0');
  char* end = out.data();
  const char* source = r.text(0).data();
  ucnv_convertEx(to.getAlias(), from.getAlias(), &end, end + out.size(), &source,
                 source + r.text(0).size(), nullptr, nullptr, nullptr, nullptr, 1, 1, &status);
  if (U_FAILURE(status) != 0)
    fail(kInvalidArgument, "{} does not fit the character set {}", excerpt(r.text(0)), r.text(1));
  return (has_mark ? "\xFE\xFF" : "") + out.substr(0, end - out.data());
}

std::string made_valid(std::string_view bytes) {
  std::string out;
  return icu::UnicodeString::fromUTF8(bytes).toUTF8String(out);
}

Value validated(const Row& r) {
  if (!is_utf8(r.text(0))) fail(kInvalidArgument, "{} is not UTF-8", excerpt(r.text(0)));
  return r[0];
}

Value url_decode(const Row& r) {
  std::string out;
  for (std::string_view rest = r.text(0); !rest.empty();
       rest.remove_prefix(rest[0] == '%' ? 3 : 1)) {
    const auto byte = rest[0] != '%'    ? std::string(1, rest[0] == '+' ? ' ' : rest[0])
                      : rest.size() < 3 ? std::nullopt
                                        : from_hex(rest.substr(1, 2));
    if (!byte)
      fail(kInvalidArgument, "{} has a % without two hexadecimal digits", excerpt(r.text(0)));
    out += *byte;
  }
  return made_valid(out);
}

// As java.net.URI parts it.
struct Url {
  explicit Url(std::string_view url) {
    thread_local Regex whole(
        R"(^(?:([a-zA-Z][a-zA-Z0-9+.\-]*):)?(?://([^/?#]*))?([^?#\[\]]*)(\?[^#]*)?(#[^#]*)?\z)");
    thread_local Regex forbidden(
        R"([\x00-\x20"<>\\^`{|}\x7F]|%(?![0-9a-fA-F]{2})|^[^/?#a-zA-Z][^/?#]*:|^:|^[^/?#:]*:(//)?\z)");
    thread_local Regex server(
        R"(^(?:([^@]*)@)?(\[[0-9a-fA-F:.]+\]|\d+\.\d+\.\d+\.\d+|(?:[a-zA-Z0-9](?:[a-zA-Z0-9\-]*[a-zA-Z0-9])?\.)*?(?:(?<=\.)[a-zA-Z]|(?<!\.)[a-zA-Z0-9])(?:[a-zA-Z0-9\-]*[a-zA-Z0-9])?\.?)(?::\d*)?\z)");
    whole.start(url);
    forbidden.start(url);
    if (forbidden.find_next() || !whole.find_next())
      fail(kInvalidArgument, "{} is not a URL; try_parse_url would give NULL", excerpt(url));
    const auto set = [&](const char* name, std::string_view part, size_t skipped = 0) {
      if (!part.empty()) parts[name] = part.substr(skipped);
    };
    set("PROTOCOL", whole.group(1));
    set("REF", whole.group(5), 1);
    if (!whole.group(1).empty() && url[whole.group(1).size() + 1] != '/')
      return;  // Such as mailto:
    set("AUTHORITY", whole.group(2));
    set("QUERY", whole.group(4), 1);
    parts["PATH"] = whole.group(3);
    parts["FILE"] = str("{}{}", whole.group(3), whole.group(4));
    server.start(whole.group(2));
    if (!server.find_next()) return;
    set("USERINFO", server.group(1));
    set("HOST", server.group(2));
  }

  std::map<std::string, std::string> parts;
};

Value url_part(const Row& r) {
  if (r.size() > 2 && r.text(1) != "QUERY") return {};
  const Url url(r.text(0));
  const auto part = url.parts.find(r.text(1));
  if (part == url.parts.end() || r.size() == 2)
    return part == url.parts.end() ? Value() : part->second;
  Regex pair("(&|^)" + r.text(2) + "=([^&]*)");
  pair.start(part->second);
  return pair.find_next() ? text(pair.group(2)) : Value();
}

}  // namespace

Functions encoding_functions() {
  return {
      {"hex", "bigint|binary|string", "string",
       [](const Row& r) -> Value {
         return r[0].is<int64_t>() ? str("{:X}", static_cast<uint64_t>(r.integer(0)))
                                   : to_hex(r.text(0));
       }},
      {"unhex", "string", "binary", unhex},
      {"base64", "binary", "string", base64_in_lines},
      {"unbase64", "string", "binary",
       [](const Row& r) {
         return decode_base64(r.text(0), [](char c) {
           return !is_letter(c) && !is_digit(c) && c != '+' && c != '/' && c != '=';
         });
       }},
      {"to_binary", "string, string='hex'", "binary", to_binary},
      {"try_to_binary", "string, string='hex'", "binary", or_null(to_binary)},
      {"encode", "string, string", "binary", recode<true>},
      {"decode", "binary, string", "string", recode<false>},
      {"is_valid_utf8", "string|binary", "boolean",
       [](const Row& r) -> Value { return is_utf8(r.text(0)); }},
      {"make_valid_utf8", "string|binary", "string",
       [](const Row& r) -> Value { return made_valid(r.text(0)); }},
      {"validate_utf8", "string|binary", "string", validated},
      {"try_validate_utf8", "string|binary", "string", or_null(validated)},
      {"url_encode", "string", "string",
       [](const Row& r) -> Value { return form_encode(r.text(0)); }},
      {"url_decode", "string", "string", url_decode},
      {"try_url_decode", "string", "string", or_null(url_decode)},
      {"parse_url", "string, string, string?", "string", url_part},
      {"try_parse_url", "string, string, string?", "string", or_null(url_part)},
  };
}

}  // namespace nunatak::spark
