#include "rows/load/sources/find_sources.h"

#include <fnmatch.h>
#include <glob.h>
#include <sys/stat.h>

#include <filesystem>

#include "kernel/base/text.h"
#include "kernel/io/concurrency.h"
#include "kernel/io/descriptor.h"
#include "kernel/io/path.h"
#include "rows/load/sources/formats.h"
#include "rows/load/sources/source_bytes.h"
#include "rows/load/text/text_chunks.h"

namespace nunatak {
namespace {

constexpr std::string_view kWildcards = "*?[";
constexpr size_t kPathsAtOnce = 4096;

bool has_wildcard(std::string_view path) { return path.find_first_of(kWildcards) != path.npos; }

bool lies_below(std::string_view path, std::string_view folder) {
  return !folder.empty() && path.starts_with(folder) && path.substr(folder.size()).starts_with('/');
}

// Its writer will rename it, and then it would pass for another file.
bool is_unfinished(std::string_view path) {
  const std::string extension = extension_of(path);
  return extension == "tmp" || extension == "part" || extension == "partial" ||
         extension == "filepart" || extension == "crdownload" || extension == "_copying_";
}

// "**" stands for any number of folders.
bool matches_glob(std::span<const std::string> pattern, std::span<const std::string> parts) {
  if (pattern.empty() || parts.empty()) return pattern.empty() && parts.empty();
  if (pattern[0] == "**") {
    return pattern.size() == 1 || matches_glob(pattern.subspan(1), parts) ||
           matches_glob(pattern, parts.subspan(1));
  }
  return fnmatch(pattern[0].c_str(), parts[0].c_str(), 0) == 0 &&
         matches_glob(pattern.subspan(1), parts.subspan(1));
}

// Whether a wildcard stands for "..", or for a hidden name that the pattern does not begin to
// spell.
bool passes_hidden(std::string_view pattern, std::string_view path, bool is_folder) {
  std::vector<std::string> wanted = split(pattern, '/');
  std::vector<std::string> parts = split(path, '/');
  std::erase(wanted, "");
  std::erase(parts, "");
  for (; !wanted.empty() && !parts.empty(); wanted.pop_back(), parts.pop_back()) {
    if ((parts.back() == "." || parts.back() == "..") && has_wildcard(wanted.back())) return true;
    if (std::exchange(is_folder, true)) parts.back() += '/';
    if (is_hidden(parts.back()) && !is_hidden(wanted.back())) return true;
  }
  return false;
}

class Finder {
 public:
  Finder(const Reading& reading, const OwnFolders& own)
      : reading_(reading),
        options_(reading.options),
        io_(*reading.context.io),
        runtime_(*reading.context.runtime),
        working_folder_(std::filesystem::current_path()),
        warehouse_(key_of(own.warehouse)),
        table_(key_of(own.table)),
        rejects_(key_of(options_.rejects)),
        found_(reading.context) {}

  void add(std::string path) {
    waiting_.push_back(std::move(path));
    if (waiting_.size() == kPathsAtOnce) add_waiting();
  }

  SourceList finish() {
    add_waiting();
    if (!options_.once) {
      // A failed export must not pass for a table with no rows, least of all in an overwrite.
      if (found_.count() == 0 && !first_empty_.empty()) {
        fail(kInvalidArgument, "{} is empty", first_empty_);
      }
      if (found_.count() == 0) fail(kInvalidArgument, "there are no files to load");
    }
    if (!first_empty_.empty()) {
      const std::string others = empty_ > 1 ? str(", as are {} more", empty_ - 1) : "";
      reading_.notes.warn("empty", str("{} is empty{}", first_empty_, others));
    }
    if (!options_.once) return std::move(found_);
    SourceList sorted(reading_.context);
    found_.sort_into(sorted);
    return sorted;
  }

 private:
  // Links are not resolved, so that the same command means the same files when a disk is moved.
  std::string key_of(const std::string& path) const {
    if (path.empty()) return "";
    if (!is_local(path)) {
      return NormalPath(path).scheme +
             std::string(without_trailing_slash(path).substr(scheme_of(path).size()));
    }
    std::string key = local_path(path) + "/";
    if (!key.starts_with('/')) key = working_folder_ + "/" + key;
    if (key.find("/..") == key.npos) return NormalPath(key).path;
    std::error_code error;  // The folder above a link is that above its target.
    const size_t end = std::min(key.find('/', key.rfind("/..") + 1), key.size());
    const std::string above = std::filesystem::weakly_canonical(key.substr(0, end), error);
    return NormalPath(error ? key : above + key.substr(end)).path;
  }

  // Unset if the path is not that of one file.
  std::optional<Source> look_at(const std::string& path) const {
    if (is_local(path)) {
      std::optional<Source> file = path == "-" ? std::nullopt : local_source(path);
      if (file) file->key = key_of(path);
      return file;
    }
    if (path.ends_with('/') || path.find('*') != path.npos) return std::nullopt;
    try {
      const int64_t size = io_.open(path)->size();
      if (size > 0) return Source{path, key_of(path), size};  // A folder may pass for empty.
    } catch (const Error& error) {
      if (error.code() != kNotFound && error.code() != kInvalidArgument) throw;
    }
    return std::nullopt;
  }

  void add_waiting() {
    const std::vector<std::string> paths = std::exchange(waiting_, {});
    if (paths.empty()) return;
    std::vector<std::optional<Source>> files(paths.size());
    for_each_file(io_, runtime_, paths[0], paths.size(),
                  [&](size_t i) { files[i] = look_at(paths[i]); });
    for (size_t i = 0; i < paths.size(); ++i) {
      if (files[i]) {
        keep(std::move(*files[i]), found_);
      } else {
        expand(paths[i]);
      }
    }
  }

  void expand(const std::string& path) {
    struct stat status{};
    const bool exists = is_local(path) && stat(local_path(path).c_str(), &status) == 0;
    if (path == "-" || (exists && S_ISFIFO(status.st_mode))) return add_pipe(path);
    if (exists && !S_ISDIR(status.st_mode))
      fail(kInvalidArgument, "{} is not a regular file", path);
    const bool is_glob = !exists && has_wildcard(path);
    SourceList unsorted(reading_.context);
    SourceList& out = options_.once ? found_ : unsorted;
    const int64_t seen_before = seen_;
    if (is_glob) {
      add_matches(path, out);
    } else {
      add_folder(path, {}, key_of(path), out);
    }
    unsorted.sort_into(found_);
    if (seen_ > seen_before) return;
    if (!is_glob && !exists && (is_local(path) || !path.ends_with('/'))) {
      io_.open(path);  // Storage words what is wrong with it.
      return keep({path, key_of(path)}, found_);
    }
    if (options_.once) return;
    fail(kNotFound, "{} {} no files to load", path, is_glob ? "matches" : "holds");
  }

  void add_pipe(const std::string& path) {
    if (options_.once || options_.reader || options_.executor) {
      fail(kInvalidArgument, "{} is a pipe, but `once`, a reader and an executor each need files",
           path == "-" ? "standard input" : path);
    }
    const std::shared_ptr<InputFile> copy = spool_pipe(path, runtime_);
    keep({.name = copy->path(), .key = copy->path(), .size = copy->size(), .pipe = copy}, found_);
  }

  void add_matches(const std::string& pattern, SourceList& out) {
    const size_t slash = pattern.rfind('/', pattern.find_first_of(kWildcards));
    const std::string top = slash == pattern.npos ? "." : pattern.substr(0, slash + 1);
    const std::string top_key = key_of(top);
    if (!is_local(pattern) || pattern.find("**") != pattern.npos) {
      return add_folder(top, split(pattern.substr(slash + 1), '/'), top_key, out);
    }
    // Unlike a walk, this enters only the folders that match.
    glob_t matches{};
    const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&matches, globfree);
    errno = 0;
    const auto stops = [](const char*, int cause) -> int {
      return cause != ENOENT && cause != ENOTDIR;
    };
    const int status = glob(local_path(pattern).c_str(), GLOB_NOSORT, stops, &matches);
    if (status != 0 && status != GLOB_NOMATCH) fail_with_errno("list", pattern);
    for (const std::string path : std::span(matches.gl_pathv, matches.gl_pathc)) {
      runtime_.check_interrupt();
      std::optional<Source> file = look_at(path);
      if (passes_hidden(pattern, path, !file)) continue;
      if (!file) {
        add_folder(path, {}, top_key, out);
      } else if (!is_own(file->key, top_key) && (!is_unfinished(path) || is_unfinished(pattern))) {
        keep(std::move(*file), out);
      }
    }
  }

  // Whether a search from the folder `top` has come upon what loads write.
  bool is_own(const std::string& key, const std::string& top) const {
    const auto is_in = [&](const std::string& own) {
      return lies_below(own, top) && lies_below(key, own);
    };
    return key == rejects_ || is_in(warehouse_) || is_in(table_);
  }

  void add_folder(const std::string& path, const std::vector<std::string>& pattern,
                  const std::string& top_key, SourceList& out) {
    const std::string folder(without_trailing_slash(path));
    const std::string folder_key = key_of(folder);
    io_.walk(folder, [&](ListedFile file) {
      runtime_.check_interrupt();
      const std::string below = file.path.substr(folder.size() + 1);
      std::string key = folder_key + "/" + below;
      if (below.ends_with('/') || is_hidden(below) || is_own(key, top_key)) return;
      if (is_unfinished(below) && (pattern.empty() || !is_unfinished(pattern.back()))) return;
      if (pattern.empty() ? !seems_data(file.path) : !matches_glob(pattern, split(below, '/'))) {
        return;
      }
      keep(
          {std::move(file.path), std::move(key), file.size, file.modified_ms, std::move(file.etag)},
          out);
    });
  }

  bool seems_data(const std::string& path) const {
    const std::string extension = extension_of(path);
    const bool is_numbered = std::ranges::all_of(extension, is_digit);
    if (!options_.format.empty() || options_.reader || format_named(extension) || is_numbered ||
        extension == "txt" || extension == "dat") {
      return true;
    }
    reading_.notes.warn(
        "extension " + extension,
        str("{} and other .{} files are left out; a glob or `format` takes them", path, extension));
    return false;
  }

  void keep(Source source, SourceList& out) {
    ++seen_;
    // It may be half written.
    const bool is_fresh = options_.watch_ms > 0 && is_local(source.name) &&
                          std::abs(runtime_.now_ms() - source.modified_ms) < options_.watch_ms;
    if (is_fresh) return;
    if (source.size > 0) return out.add(std::move(source));
    if (empty_++ == 0) first_empty_ = source.name;
  }

  const Reading& reading_;
  const LoadOptions& options_;
  FileIO& io_;
  Runtime& runtime_;
  std::string working_folder_;
  std::string warehouse_;
  std::string table_;
  std::string rejects_;

  std::vector<std::string> waiting_;
  SourceList found_;
  int64_t seen_ = 0;
  int64_t empty_ = 0;
  std::string first_empty_;
};

void add_listed(const Reading& reading, Finder& finder) {
  const std::string& path = reading.options.path_list;
  const Context& context = reading.context;
  std::error_code ignored;
  const auto file = path == "-" || std::filesystem::is_fifo(path, ignored)
                        ? spool_pipe(path, *context.runtime)
                        : context.io->open(path);
  const TextOrigin origin{file->path(), [&] { return open_bytes(file, context.runtime.get()); },
                          context.runtime->memory};
  ChunkReader lines(origin, 1 << 20);
  while (const auto chunk = lines.next(whole_lines)) {
    for (std::string_view rest = chunk->view(); !rest.empty();) {
      if (const std::string_view line = take_line(rest); !trim(line).empty()) {
        finder.add(std::string(line));
      }
    }
  }
}

}  // namespace

SourceList find_sources(const Reading& reading, const std::vector<std::string>& paths,
                        const OwnFolders& own) {
  Finder finder(reading, own);
  for (const std::string& path : paths) finder.add(path);
  if (!reading.options.path_list.empty()) add_listed(reading, finder);
  return finder.finish();
}

}  // namespace nunatak
