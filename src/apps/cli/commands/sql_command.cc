// Scripts, and the shell.

#include <fcntl.h>
#include <unistd.h>

#include "apps/cli/line_editor.h"
#include "apps/cli/option_names.h"
#include "apps/cli/output/output.h"
#include "apps/cli/terminal.h"
#include "kernel/base/text.h"
#include "kernel/io/descriptor.h"
#include "nunatak/sql.h"
#include "rows/arrow/cells.h"
#include "sql/session/session.h"

namespace nunatak::cli {
namespace {

constexpr size_t kMaxScriptBytes = size_t{256} << 20;

constexpr const char* kShellHelp = R"(A statement ends with a semicolon. For example:
  SHOW NAMESPACES;    SHOW TABLES IN db;    DESCRIBE db.t;    SELECT * FROM db.t.history;
Tab completes names, Ctrl-R searches the history, Ctrl-C cancels, and Ctrl-D or exit leaves.)";

std::string read_script(int descriptor, const std::string& name) {
  std::string text;
  for (std::array<char, 1 << 16> block{};;) {
    if (interrupted()) fail(kCancelled, "interrupted");
    const ssize_t count = read(descriptor, block.data(), block.size());
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail_with_errno("read", name);
    if (count > 0) text.append(block.data(), count);
    if (text.size() > kMaxScriptBytes) {
      fail(kInvalidArgument, "{} is past the limit of {} bytes", name, kMaxScriptBytes);
    }
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  return text.starts_with(kByteOrderMark) ? text.substr(kByteOrderMark.size()) : text;
}

// A plan or a definition is one value of many lines, which a table would squeeze into one.
bool is_document(const Schema& schema) {
  return schema.fields.size() == 1 && schema.fields[0].required &&
         (schema.fields[0].name == "plan" || schema.fields[0].name == "createtab_stmt");
}

void show(SqlResult result, const Catalog& catalog, const SqlRequest& request) {
  if (!result.has_rows()) {
    if (!request.quiet) note(result.message);
    return;
  }
  Rows rows = import_stream(std::move(result.rows));
  if (request.format != Format::kTable || !is_document(result.schema)) {
    return print_rows(std::move(rows), request.format, catalog);
  }
  for (const std::string& line : split(value_at(*rows.next()->column(0), 0).bytes(), '\n')) {
    write_output(printable(line) + "\n");
  }
}

void check_script(const SqlSession& session, const std::string& script, const Catalog& catalog,
                  const SqlRequest& request) {
  std::vector<Value::List> rows;
  for (const auto& [line, column, message] : session.check(script)) {
    rows.push_back({int64_t{line}, int64_t{column}, with_flags(message)});
    if (request.format != Format::kTable) continue;
    std::vector<std::string> lines = split(with_flags(message), '\n');
    for (std::string& one : lines) one = printable(one);
    write_output(str("line {}, column {}: {}\n", line, column, join(lines, "\n  ")));
  }
  if (request.format != Format::kTable)
    print_rows(make_rows("line int, column int, message string", rows), request.format, catalog);
  if (!rows.empty())
    fail(kInvalidArgument, "the check found {}", counted(std::ssize(rows), "problem"));
  if (!request.quiet) note("Nothing would be refused");
}

class Shell {
 public:
  Shell(const Catalog& catalog, const SqlRequest& request, SqlSession& session)
      : catalog_(catalog),
        request_(request),
        session_(session),
        editor_([this](const std::string& prefix, const std::string& line) {
          return sql::completions(session_.impl(), prefix, pending_ + line);
        }) {}

  void run() {
    note("Nunatak " NUNATAK_VERSION ". Statements end with a semicolon; type help for more.");
    while (resume_after_interrupt()) {
      const auto line = editor_.read(prompt());
      if (line && take(*line)) continue;
      if (!line) note("");
      if (!interrupted()) return;
      pending_.clear();
    }
    fail(kCancelled, "interrupted");
  }

 private:
  std::string prompt() const {
    const sql::Scope& scope = session_.impl().scope;
    const std::string place =
        scope.space == sql::kDefaultNamespace ? "" : " " + format_name(scope.space);
    const std::string first = str("nunatak{}{}> ", place, session_.in_transaction() ? "*" : "");
    return pending_.empty() ? first : std::string(display_width(first) - 5, ' ') + "...> ";
  }

  // False to leave.
  bool take(const std::string& line) {
    const std::string word = to_lower(trim(line.substr(0, line.find(';'))));
    if (pending_.empty() && (word == "exit" || word == "quit" || word == "\\q")) return false;
    if (pending_.empty() && (word == "help" || word == "\\?")) {
      note(kShellHelp);
      return true;
    }
    pending_ += line;
    if (!sql::ends_statement(pending_, session_.impl().quoting())) return true;
    const std::string script(trim(std::exchange(pending_, {})));
    // A catalog's properties may hold secrets.
    if (!script.empty() && to_lower(script).find("attach") == script.npos) editor_.remember(script);
    run_timed(script);
    return true;
  }

  void run_timed(const std::string& script) {
    auto started = std::chrono::steady_clock::now();
    try {
      session_.run_script(script, [&](SqlResult result) {
        show(std::move(result), catalog_, request_);
        const auto now = std::chrono::steady_clock::now();
        note(str("Took {:.3f} s",
                 std::chrono::duration<double>(now - std::exchange(started, now)).count()));
      });
    } catch (const std::exception& error) {
      note(interrupted() ? "\nCancelled" : str("Error: {}", error.what()));
    }
  }

  const Catalog& catalog_;
  const SqlRequest& request_;
  SqlSession& session_;
  std::string pending_;  // The lines of a statement that has not ended.
  LineEditor editor_;
};

}  // namespace

void run_sql(const Catalog& catalog, const SqlRequest& request) {
  SqlSession session(catalog, request.options);
  const auto run = [&](const std::string& script) {
    if (request.only_checks) return check_script(session, script, catalog, request);
    session.run_script(script,
                       [&](SqlResult result) { show(std::move(result), catalog, request); });
  };
  if (request.statements) {
    run(*request.statements);
  } else if (request.file && request.file != "-") {
    const std::string script =
        read_script(Descriptor(*request.file, O_RDONLY).number(), *request.file);
    try {
      run(script);
    } catch (const Error&) {
      rethrow_at(*request.file);
    }
  } else if (request.file || request.only_checks || isatty(STDIN_FILENO) == 0) {
    run(read_script(STDIN_FILENO, "standard input"));
  } else {
    Shell(catalog, request, session).run();
  }
  if (session.in_transaction())
    fail(kInvalidArgument, "the transaction had no COMMIT, so it was rolled back");
}

}  // namespace nunatak::cli
