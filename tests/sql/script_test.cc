// Runs each *.sql file of this folder. What a statement must give follows it, in comments:
//
//   --> 1|a       a row; in order only if the statement has ORDER BY. Without any, there are none.
//   --~ text      the rows hold this text somewhere
//   --# text      the statement's message
//   --! text      an error that holds this text
//   --= name      keeps the first value, as ${name}
//
// "--@ other" goes on in another session. "--* a ; b" at the top runs the file twice, with ${each}
// as a and then as b. ${folder} is an empty folder.

#include <fstream>
#include <regex>

#include "kernel/base/text.h"
#include "kernel/types/value_text.h"
#include "rows/arrow/cells.h"
#include "sql/session/session.h"
#include "support/expectations.h"
#include "support/scratch_folder.h"

namespace nunatak::test {
namespace {

using Lines = std::vector<std::string>;

Lines lines_of(SqlResult result) {
  Lines lines;
  if (!result.has_rows()) return lines;
  for (const Rows rows = import_stream(std::move(result.rows)); const Batch batch = rows.next();) {
    check(batch->ValidateFull());
    EXPECT_TRUE(batch->schema()->Equals(*rows.schema));
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      Lines cells;
      for (const Field& field : result.schema.fields) {
        const Value value = value_at(*batch->column(static_cast<int>(cells.size())), row);
        cells.push_back(value.is_null() ? "NULL" : format_value(field.type, value));
      }
      lines.push_back(join(cells, "|"));
    }
  }
  return lines;
}

class Script : public testing::Test {
 public:
  Script(std::string path, Lines lines, const std::string& each)
      : path_(std::move(path)), lines_(std::move(lines)), variables_{{"each", each}} {}

  void TestBody() override {
    variables_["folder"] = folder_.path;
    std::string statement;
    for (size_t at = 0; at < lines_.size();) {
      const std::string line = expanded(lines_[at++]);
      if (line.starts_with("--@ ")) current_ = line.substr(4);
      if (statement.empty() && (line.empty() || line.starts_with("--"))) continue;
      statement += line + "\n";
      if (!sql::ends_statement(statement)) continue;
      const testing::ScopedTrace trace(path_.c_str(), static_cast<int>(at), statement);
      std::map<char, Lines> wanted;
      for (; at < lines_.size() && std::regex_search(lines_[at], kExpectation); ++at) {
        wanted[lines_[at][2]].push_back(expanded(lines_[at].substr(4)));
      }
      run(std::exchange(statement, {}), wanted);
    }
    EXPECT_EQ(statement, "");
  }

 private:
  static inline const std::regex kExpectation{"^--[>~#!=] "};

  std::string expanded(std::string text) const {
    for (const auto& [name, value] : variables_) {
      const std::string mark = "${" + name + "}";
      for (size_t at; (at = text.find(mark)) != text.npos;) text.replace(at, mark.size(), value);
    }
    return text;
  }

  SqlSession& session() {
    const Catalog catalog = connect({.warehouse = folder_.path + "/lake", .name = "lake"});
    return sessions_.try_emplace(current_, catalog).first->second;
  }

  void run(const std::string& statement, std::map<char, Lines>& wanted) {
    std::string message;
    Lines rows;
    try {
      SqlResult result = session().execute(statement);
      message = result.message;
      rows = lines_of(std::move(result));
    } catch (const Error& error) {
      EXPECT_FALSE(wanted['!'].empty()) << error.what();
      for (const std::string& text : wanted['!'])
        EXPECT_PRED_FORMAT2(testing::IsSubstring, text, error.what());
      return;
    }
    EXPECT_EQ(wanted['!'], Lines()) << "it did not fail";
    for (const std::string& text : wanted['#']) EXPECT_EQ(message, text);
    for (const std::string& text : wanted['~'])
      EXPECT_PRED_FORMAT2(testing::IsSubstring, text, join(rows, "\n"));
    for (const std::string& name : wanted['=']) variables_[name] = split(rows.at(0), '|')[0];
    if (!wanted['~'].empty() || !wanted['='].empty()) return;
    if (statement.find("ORDER BY") == statement.npos) {
      std::ranges::sort(rows);
      std::ranges::sort(wanted['>']);
    }
    EXPECT_EQ(rows, wanted['>']);
  }

  std::string path_;
  Lines lines_;
  std::map<std::string, std::string> variables_;
  ScratchFolder folder_;
  std::map<std::string, SqlSession> sessions_;
  std::string current_ = "first";
};

[[maybe_unused]] const bool kRegistered = [] {
  for (const auto& entry : std::filesystem::directory_iterator(NUNATAK_SQL_SCRIPTS)) {
    if (entry.path().extension() != ".sql") continue;
    Lines lines;
    std::ifstream file(entry.path());
    for (std::string line; std::getline(file, line);) lines.push_back(line);
    int number = 0;
    for (const std::string& each :
         split(lines.at(0).starts_with("--* ") ? lines[0].substr(4) : "", ';')) {
      testing::RegisterTest("Script", str("{}_{}", entry.path().stem().string(), ++number).c_str(),
                            nullptr, nullptr, __FILE__, __LINE__, [=]() -> testing::Test* {
                              return new Script(entry.path(), lines, std::string(trim(each)));
                            });
    }
  }
  return true;
}();

}  // namespace
}  // namespace nunatak::test
