#include "kernel/catalog/table_name.h"

#include "kernel/base/error.h"
#include "kernel/base/text.h"

namespace nunatak {

Namespace parse_name(std::string_view text) {
  const auto refuse = [&](std::string_view problem) {
    fail(kInvalidArgument, "{} is not a valid name: {}", excerpt(text), problem);
  };
  if (printable(text) != text) refuse("it must be UTF-8, without control characters");
  Namespace parts;
  for (size_t at = 0; !text.empty() && at <= text.size(); ++at) {
    std::string& part = parts.emplace_back();
    const char quote = at < text.size() ? text[at] : '.';
    if (quote != '"' && quote != '`') {
      part = text.substr(at, text.find('.', at) - at);
      at += part.size();
    }
    while (at < text.size() && text[at] != '.') {
      const size_t end = text.find(quote, at + 1);
      if (text[at] != quote || end == text.npos) refuse("its quotes do not match");
      if (!part.empty()) part += quote;  // A doubled quote stands for itself.
      part += text.substr(at + 1, end - at - 1);
      at = end + 1;
    }
    if (part.empty()) refuse("one of its parts is empty");
    if (part.size() > 255) refuse("a part is past the limit of 255 bytes");
  }
  return parts;
}

std::string format_name(const Namespace& parts) {
  std::vector<std::string> written;
  for (const std::string& part : parts) {
    const bool plain =
        part.find('.') == part.npos && !part.starts_with('"') && !part.starts_with('`');
    const char quote = part.starts_with('"') ? '`' : '"';
    written.push_back(plain ? part
                            : quote + join(split(part, quote), std::string(2, quote)) + quote);
  }
  return join(written, ".");
}

TableName TableName::parse(std::string_view text) {
  Namespace parts = parse_name(text);
  if (parts.size() < 2) {
    fail(kInvalidArgument, "the table name {} needs a namespace, as in db.{}", excerpt(text), text);
  }
  std::string name = std::move(parts.back());
  parts.pop_back();
  return {std::move(parts), std::move(name)};
}

std::string TableName::to_string() const { return format_name(space) + "." + format_name({name}); }

}  // namespace nunatak
