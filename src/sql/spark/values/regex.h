// Java's regular expressions, run by ICU.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace nunatak::spark {

// For one thread.
class Regex {
 public:
  explicit Regex(std::string_view pattern);  // Throws if it is invalid.
  ~Regex();
  Regex(const Regex&) = delete;
  Regex& operator=(const Regex&) = delete;

  // The text must outlive the search.
  void start(std::string_view text);
  bool find_next();
  // In bytes, of the last match.
  size_t match_begin() const;
  size_t match_end() const;
  // Empty for a group that took no part. Throws if there is no such group.
  std::string_view group(int64_t number) const;

  // `with` may hold $1 and ${name}.
  std::string replace_all(std::string_view text, std::string_view with);
  // At most `limit` parts, if that is above 0.
  std::vector<std::string> split(std::string_view text, int64_t limit);

 private:
  void append_replacement(std::string& out, std::string_view with) const;

  struct Matcher;
  std::unique_ptr<Matcher> matcher_;
  std::string_view text_;
  bool has_matched_ = false;
};

}  // namespace nunatak::spark
