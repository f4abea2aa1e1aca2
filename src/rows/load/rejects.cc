#include "rows/load/rejects.h"

#include <fcntl.h>
#include <unistd.h>

#include "kernel/base/text.h"
#include "kernel/io/concurrency.h"
#include "kernel/io/path.h"

namespace nunatak {
namespace {

constexpr std::string_view kLineStart = R"({"file":)";

std::string as_utf8(std::string_view text) {
  return is_utf8(text) ? std::string(text) : printable(text);
}

std::string local_file(const std::string& path) {
  if (is_local(path)) return local_path(path);
  fail(kUnsupported, "rejects go to a local file, which {} is not", path);
}

}  // namespace

void append_reject(std::string& rejects, const std::string& file, std::string_view unit,
                   int64_t number, std::string_view reason, std::string_view text) {
  JsonWriter out;
  out.begin_object().member("file", as_utf8(file)).member(unit, number);
  out.member("reason", as_utf8(reason)).member("text", as_utf8(text));
  (rejects += out.end_object().take()) += '\n';
}

RejectsFile::RejectsFile(const std::string& path, bool appends)
    : file_(local_file(path), O_RDWR | O_CREAT | O_APPEND), appends_(appends) {
  std::string start(4096, 0);
  start.resize(std::max<ssize_t>(0, pread(file_.number(), start.data(), start.size(), 0)));
  if (start.empty() || (start.starts_with(kLineStart) && start.find(R"(,"reason":)") != start.npos))
    return;
  fail(kInvalidArgument, "{} holds something other than rejects, so it is left as it is", path);
}

void RejectsFile::add(std::string_view lines) {
  if (waiting_bytes_ == 0) waiting_.emplace();
  waiting_->write_at(waiting_bytes_, lines);
  waiting_bytes_ += std::ssize(lines);
  waiting_rows_ += std::ranges::count(lines, '\n');
}

void RejectsFile::write_waiting() const {
  constexpr int64_t kBlockBytes = 1 << 20;
  if (!appends_ && lseek(file_.number(), 0, SEEK_END) > 0 && ftruncate(file_.number(), 0) != 0) {
    fail_with_errno("empty", "the file of rejects");
  }
  // In whole lines, so that those of two loads do not mix.
  std::string lines;
  for (int64_t at = 0; at < waiting_bytes_; at += kBlockBytes) {
    const size_t kept = lines.size();
    lines.resize(kept + std::min(kBlockBytes, waiting_bytes_ - at));
    waiting_->read_at(at, std::ssize(lines) - kept, lines.data() + kept);
    const size_t whole = lines.rfind('\n') + 1;
    file_.write_at(lseek(file_.number(), 0, SEEK_END), {lines.data(), whole});
    lines.erase(0, whole);
  }
  if (waiting_bytes_ == 0) return;
  file_.sync();
  file_.close_duplicate();
}

}  // namespace nunatak
