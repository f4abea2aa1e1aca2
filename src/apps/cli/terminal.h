// The process's standard streams and signals.
#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

namespace nunatak::cli {

// After this, the first Ctrl-C asks the work to stop, and a second ends the process at once.
void catch_signals();
bool interrupted();
// Forgets a Ctrl-C, so that a shell can go on. False if another signal came.
bool resume_after_interrupt();
// Ends the process by the signal that it caught, if any, so that a shell's loop stops too.
void exit_if_interrupted();

// Once nobody reads it, as after `| head`, the bytes are dropped: the command may have more to do.
void write_output(std::string_view bytes);
bool output_is_closed();
bool output_is_terminal();
// The width of standard output, if it is a terminal.
std::optional<size_t> output_columns();
// Writes lines to standard error, with control characters escaped.
void note(std::string_view message);

// How many columns of a terminal this printable text takes.
size_t display_width(std::string_view text);
std::string format_bytes(int64_t bytes);

// Drawn on standard error if that is a terminal, and erased when it is destroyed.
class ProgressBar {
 public:
  ProgressBar();
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void show(int64_t done_bytes, int64_t total_bytes);  // From any thread.

 private:
  const bool visible_;
  std::mutex mutex_;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace nunatak::cli
