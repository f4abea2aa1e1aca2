// Reads lines from the terminal, with editing, a history that is kept between runs, and completion.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

struct editline;
struct history;

namespace nunatak::cli {

class LineEditor {
 public:
  // Gives the words that `prefix` may be the start of. `line` is all that has been typed.
  using Complete =
      std::function<std::vector<std::string>(const std::string& prefix, const std::string& line)>;

  explicit LineEditor(Complete complete);
  ~LineEditor();
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  // With its newline. Empty at the end of input, or if a signal came.
  std::optional<std::string> read(std::string prompt);
  void remember(const std::string& entry);

 private:
  static LineEditor& of(editline* editor);
  unsigned char complete();

  Complete complete_;
  std::string prompt_;
  std::string history_file_;
  struct history* history_;
  editline* editor_;
};

}  // namespace nunatak::cli
