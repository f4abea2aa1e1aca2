#include "remote/connect/configuration.h"

#include <pwd.h>
#include <unistd.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/io/descriptor.h"
#include "remote/credentials/settings.h"

namespace nunatak {
namespace {

constexpr size_t kMaxFileBytes = 1 << 20;
// Aliases can make a small file endless.
constexpr int kMaxNesting = 8;
constexpr int kMaxValues = 10'000;

std::string with_dashes(std::string text) {
  std::ranges::replace(text, '_', '-');
  return text;
}

std::string home_folder() {
  if (std::string home = first_variable({"HOME"}); !home.empty()) return home;
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  getpwuid_r(getuid(), &entry, buffer.data(), buffer.size(), &found);
  return found == nullptr ? "" : found->pw_dir;
}

// It may be a pipe, which has no size.
std::string read_text(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (std::array<char, 4096> block{}; file;) {
    file.read(block.data(), block.size());
    text.append(block.data(), file.gcount());
    if (text.size() > kMaxFileBytes)
      fail(kInvalidArgument, "{} is past the limit of {} bytes", path, kMaxFileBytes);
  }
  if (!file.is_open() || file.bad()) fail_with_errno("read", path);
  return text;
}

// Null if there is none of this name outside the catalogs.
std::string* setting_named(std::string_view key, Configuration& in) {
  if (key == "default-catalog") return &in.default_name;
  if (key == "sql-dialect") return &in.sql_dialect;
  return key == "downcast-ns-timestamp-to-us-on-write" ? &in.downcasts_nanoseconds : nullptr;
}

class FileReader {
 public:
  FileReader(std::string path, Configuration& into) : path_(std::move(path)), into_(into) {}

  // False if the file holds nothing.
  bool read() {
    try {
      const YAML::Node root = YAML::Load(read_text(path_));
      for_each(root, "the file", [&](const std::string& key, const YAML::Node& value) {
        if (key == "catalog") read_catalogs(value);
        std::string* setting = setting_named(key, into_);
        if (setting == nullptr || value.IsNull()) return;
        if (!value.IsScalar()) refuse(value.Mark(), key + " must be a name");
        *setting = value.Scalar();
      });
      return !root.IsNull();
    } catch (const YAML::Exception& error) {
      // After a colon it quotes the text, which may be a secret.
      refuse(error.mark, error.msg.substr(0, error.msg.find(':')));
    }
  }

 private:
  using Visit = std::function<void(const std::string&, const YAML::Node&)>;

  void read_catalogs(const YAML::Node& catalogs) {
    for_each(catalogs, "'catalog'", [&](const std::string& name, const YAML::Node& settings) {
      flatten(settings, "", into_.catalogs[name], 0);
    });
  }

  void flatten(const YAML::Node& node, const std::string& prefix, Properties& out, int depth) {
    if (depth > kMaxNesting) refuse(node.Mark(), str("it nests past the limit of {}", kMaxNesting));
    for_each(node, "a catalog", [&](const std::string& key, const YAML::Node& value) {
      if (value.IsMap()) flatten(value, prefix + key + ".", out, depth + 1);
      if (value.IsScalar()) out[prefix + key] = value.Scalar();
      if (!value.IsSequence()) return;
      std::vector<std::string> items;
      for (const YAML::Node& item : value) {
        count(item);
        items.push_back(item.as<std::string>());
      }
      out[prefix + key] = join(items, ",");
    });
  }

  void for_each(const YAML::Node& map, std::string_view noun, const Visit& visit) {
    if (map.IsNull()) return;
    if (!map.IsMap()) refuse(map.Mark(), str("{} must hold lines of 'key: value'", noun));
    std::set<std::string> seen;
    for (const auto& entry : map) {
      count(entry.second);
      const std::string key = to_lower(entry.first.as<std::string>());
      if (key == "<<") refuse(entry.first.Mark(), "merge keys are not supported");
      if (!seen.insert(key).second) refuse(entry.first.Mark(), excerpt(key) + " is given twice");
      visit(key, entry.second);
    }
  }

  void count(const YAML::Node& value) {
    bytes_ += value.IsScalar() ? value.Scalar().size() : 0;
    if (++values_ > kMaxValues || bytes_ > kMaxFileBytes) {
      refuse(value.Mark(), str("it is past the limit of {} values, or {} bytes of them", kMaxValues,
                               kMaxFileBytes));
    }
  }

  [[noreturn]] void refuse(const YAML::Mark& mark, const std::string& problem) const {
    fail(kInvalidArgument, "{}, line {}: {}", path_, mark.line + 1, problem);
  }

  std::string path_;
  Configuration& into_;
  int values_ = 0;
  size_t bytes_ = 0;
};

void read_pyiceberg_file(Configuration& into) {
  for (const std::string& folder :
       {first_variable({"PYICEBERG_HOME"}), home_folder(), std::string(".")}) {
    const std::string path = folder + "/.pyiceberg.yaml";
    std::error_code ignored;
    if (!folder.empty() && std::filesystem::is_regular_file(path, ignored) &&
        FileReader(path, into).read())
      return;
  }
}

// A variable cannot spell "-" and "_" apart.
std::string name_meant_by(const std::string& dashed, const Configuration& configuration) {
  if (configuration.catalogs.contains(dashed)) return dashed;
  for (const std::string& name : configuration.names()) {
    if (with_dashes(name) == dashed) return name;
  }
  return dashed;
}

// PREFIX_CATALOG__PROD__S3__ACCESS_KEY_ID is s3.access-key-id of the catalog prod.
void read_variables(const std::string& prefix, Configuration& into) {
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    std::string key = to_lower(text.substr(0, equals));
    if (!key.starts_with(prefix) || equals == text.npos || equals + 1 == text.size()) continue;
    key.erase(0, prefix.size());
    for (size_t at = 0; (at = key.find("__", at)) != key.npos;) key.replace(at, 2, ".");
    key = with_dashes(key);
    const std::string_view value = text.substr(equals + 1);
    const std::vector<std::string> parts = split(key, '.');
    if (std::string* setting = setting_named(key, into)) *setting = value;
    if (parts.size() <= 2 || parts[0] != "catalog") continue;
    into.catalogs[name_meant_by(parts[1], into)][join({parts.begin() + 2, parts.end()}, ".")] =
        value;
  }
}

}  // namespace

Configuration Configuration::read() {
  Configuration configuration;
  if (const std::string path = first_variable({"NUNATAK_CONFIG"}); !path.empty()) {
    FileReader(path, configuration).read();
  } else {
    read_pyiceberg_file(configuration);
    read_variables("pyiceberg_", configuration);
  }
  read_variables("nunatak_", configuration);
  return configuration;
}

const Properties* Configuration::find(std::string_view name) const {
  const auto found = catalogs.find(to_lower(name));
  return found == catalogs.end() ? nullptr : &found->second;
}

std::vector<std::string> Configuration::names() const {
  std::vector<std::string> names;
  for (const auto& [name, settings] : catalogs) names.push_back(name);
  return names;
}

}  // namespace nunatak
