#include "apps/cli/line_editor.h"

#include <histedit.h>

#include <cstdlib>
#include <filesystem>

#include "apps/cli/terminal.h"
#include "kernel/base/text.h"

namespace nunatak::cli {
namespace {

constexpr int kRememberedEntries = 1000;
constexpr size_t kMaxShownCompletions = 100;

// Empty if there is nowhere to keep it.
std::string history_file() {
  const char* state = std::getenv("XDG_STATE_HOME");
  if (state != nullptr && *state == 0) state = nullptr;
  const char* home = std::getenv("HOME");
  if (state == nullptr && home == nullptr) return {};
  const auto folder =
      (state != nullptr ? state : std::filesystem::path(home) / ".local/state") / "nunatak";
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  return error ? "" : folder / "history";
}

}  // namespace

LineEditor::LineEditor(Complete complete)
    : complete_(std::move(complete)),
      history_file_(history_file()),
      history_(history_init()),
      editor_(el_init("nunatak", stdin, stderr, stderr)) {
  HistEvent event;
  ::history(history_, &event, H_SETSIZE, kRememberedEntries);
  ::history(history_, &event, H_SETUNIQUE, 1);
  ::history(history_, &event, H_LOAD, history_file_.c_str());
  el_set(editor_, EL_CLIENTDATA, this);
  el_set(editor_, EL_EDITOR, "emacs");
  el_set(editor_, EL_SIGNAL, 1);
  el_set(editor_, EL_HIST, ::history, history_);
  el_set(editor_, EL_PROMPT, +[](EditLine* editor) { return of(editor).prompt_.data(); });
  el_set(
      editor_, EL_ADDFN, "complete", "Complete a name",
      +[](EditLine* editor, int) { return of(editor).complete(); });
  el_set(editor_, EL_BIND, "^I", "complete", nullptr);
  el_set(editor_, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor_, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_source(editor_, nullptr);
}

LineEditor::~LineEditor() {
  el_end(editor_);
  history_end(history_);
}

LineEditor& LineEditor::of(editline* editor) {
  void* own = nullptr;
  el_get(editor, EL_CLIENTDATA, &own);
  return *static_cast<LineEditor*>(own);
}

std::optional<std::string> LineEditor::read(std::string prompt) {
  prompt_ = std::move(prompt);
  int count = 0;
  const char* line = el_gets(editor_, &count);
  return line == nullptr || interrupted() ? std::nullopt : std::optional<std::string>(line);
}

void LineEditor::remember(const std::string& entry) {
  HistEvent event;
  ::history(history_, &event, H_ENTER, entry.c_str());
  ::history(history_, &event, H_SAVE, history_file_.c_str());
}

unsigned char LineEditor::complete() {
  const LineInfo* line = el_line(editor_);
  const std::string before(line->buffer, line->cursor);
  const std::string prefix = before.substr(before.find_last_of(" \t\n(),;=<>+*'") + 1);
  // A tab in pasted text indents.
  if (prefix.empty()) return el_insertstr(editor_, " ") == 0 ? CC_REFRESH : CC_ERROR;
  std::vector<std::string> words;
  try {
    words = complete_(prefix, {line->buffer, line->lastchar});
  } catch (const std::exception&) {
    return CC_ERROR;
  }
  if (words.empty()) return CC_ERROR;
  std::string shared = words[0];
  for (const std::string& word : words)
    shared.erase(std::ranges::mismatch(shared, word).in1, shared.end());
  while (!is_utf8(shared)) shared.pop_back();
  if (words.size() == 1 || shared.size() > prefix.size()) {
    el_insertstr(editor_, printable(shared.substr(prefix.size())).c_str());
    return CC_REFRESH;
  }
  words.resize(std::min(words.size(), kMaxShownCompletions));
  note("\n" + join(words, "  "));
  return CC_REDISPLAY;
}

}  // namespace nunatak::cli
