#include "apps/cli/terminal.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cwchar>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/base/thread_pool.h"
#include "kernel/io/descriptor.h"

namespace nunatak::cli {
namespace {

std::atomic<int> caught_signal = 0;
std::atomic<bool> bar_is_drawn = false;
std::atomic<bool> reader_is_gone = false;

void write_over_bar(const std::string& text, bool is_bar) {
  const std::string erase = bar_is_drawn.exchange(is_bar) ? "\r\x1b[K" : "";
  std::fputs((erase + text).c_str(), stderr);
}

std::optional<size_t> columns_of(int descriptor) {
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return std::nullopt;
  return size.ws_col;
}

bool can_redraw() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

}  // namespace

void catch_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // A file past `ulimit -f` is then an error like any other.
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // As under nohup.
    action.sa_handler = [](int caught) { caught_signal = caught; };
    action.sa_flags = SA_RESETHAND;
    sigaction(number, &action, nullptr);
  }
}

bool interrupted() { return caught_signal != 0; }

bool resume_after_interrupt() {
  if (int expected = SIGINT; caught_signal.compare_exchange_strong(expected, 0)) catch_signals();
  return !interrupted();
}

void exit_if_interrupted() {
  if (interrupted()) std::raise(caught_signal);
}

void write_output(std::string_view bytes) {
  const Waiting waiting;
  while (!bytes.empty() && !reader_is_gone) {
    if (interrupted()) fail(kCancelled, "interrupted");
    const ssize_t count = write(STDOUT_FILENO, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EPIPE) {
      reader_is_gone = true;
    } else if (errno == EAGAIN) {
      pollfd wanted{.fd = STDOUT_FILENO, .events = POLLOUT};
      poll(&wanted, 1, /*timeout=*/100);
    } else if (errno != EINTR) {
      fail_with_errno("write to", "standard output");
    }
  }
}

bool output_is_closed() { return reader_is_gone; }

bool output_is_terminal() { return isatty(STDOUT_FILENO) != 0; }

std::optional<size_t> output_columns() { return columns_of(STDOUT_FILENO); }

void note(std::string_view message) {
  std::string text;
  for (const std::string& line : split(message, '\n')) text += printable(line) + '\n';
  write_over_bar(text, false);
}

size_t display_width(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) {
    const int columns = (text[0] & 0x80) == 0
                            ? (text.remove_prefix(1), 1)
                            : wcwidth(static_cast<wchar_t>(take_code_point(text)));
    width += columns < 0 ? 1 : columns;
  }
  return width;
}

std::string format_bytes(int64_t bytes) {
  if (bytes < 1024) return str("{} B", bytes);
  auto amount = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  while (amount >= 1024) {
    amount /= 1024;
    ++unit;
  }
  return str("{:.1f} {}iB", amount, "KMGTPE"[unit]);
}

ProgressBar::ProgressBar() : visible_(can_redraw()) {}

ProgressBar::~ProgressBar() { write_over_bar("", false); }

void ProgressBar::show(int64_t done_bytes, int64_t total_bytes) {
  if (!visible_ || total_bytes == 0) return;
  const std::lock_guard lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (now < next_draw_) return;
  next_draw_ = now + std::chrono::milliseconds(100);
  constexpr int64_t kSteps = 30;
  const int64_t steps = done_bytes * kSteps / total_bytes;
  const std::string line =
      str("{:3}% [{}{}] {} of {}", done_bytes * 100 / total_bytes, std::string(steps, '#'),
          std::string(kSteps - steps, ' '), format_bytes(done_bytes), format_bytes(total_bytes));
  // A line that wraps could not be erased.
  write_over_bar(line.substr(0, columns_of(STDERR_FILENO).value_or(80) - 1), true);
}

}  // namespace nunatak::cli
