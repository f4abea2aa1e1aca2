// Declares commands and their flags, and parses arguments against them.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace nunatak::cli {

// A command or a flag, for shell completion.
struct Outline {
  std::string name;
  std::string help;
  std::vector<Outline> flags;
  std::vector<Outline> commands;
};

// A handle to the program, or to one of its commands. It keeps CLI11, whose header is slow to
// compile, in one file, and has every value read by our own parsers.
class Command {
 public:
  // An Error that this throws is a wrong usage of the flag.
  using Read = std::function<void(const std::string& value)>;

  Command(const std::string& name, const std::string& version, const std::string& summary);

  // The program's own options may also follow the command.
  Command add_command(const std::string& name, const std::string& summary) const;
  void add_examples(const std::vector<std::string>& examples) const;
  void on_run(std::function<void()> run) const;

  void argument(const std::string& name, const std::string& help, std::string& value) const;
  void optional_argument(const std::string& name, const std::string& help,
                         std::optional<std::string>& value) const;
  void optional_arguments(const std::string& name, const std::string& help,
                          std::vector<std::string>& values) const;
  void flag(const std::string& name, const std::string& help, std::function<void()> set) const;
  // `spelling` is such as "--limit N". One that ends in "..." may be repeated.
  void option(const std::string& spelling, const std::string& help, Read read) const;
  void option(const std::string& spelling, const std::string& help, std::string& value) const;
  void at_most_one_of(const std::vector<std::string>& names) const;

  Outline outline() const;

  // Runs the command that the arguments name, or prints help. Throws UsageError.
  void run(int argc, char** argv) const;

 private:
  CLI::App* app_ = nullptr;
  std::shared_ptr<CLI::App> program_;
};

}  // namespace nunatak::cli
