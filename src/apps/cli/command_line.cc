#include "apps/cli/command_line.h"

#include <CLI/CLI.hpp>

#include "apps/cli/requests.h"
#include "apps/cli/terminal.h"
#include "kernel/base/error.h"
#include "kernel/base/text.h"

namespace nunatak::cli {
namespace {

const CLI::App& chosen_command(const CLI::App& program) {
  const auto commands = program.get_subcommands();
  return commands.empty() ? program : *commands[0];
}

[[noreturn]] void fail_usage(const CLI::App& program, std::string_view problem) {
  const CLI::App& command = chosen_command(program);
  throw UsageError(str("{}\nSee '{}{} --help'.", problem, program.get_name(),
                       &command == &program ? "" : " " + command.get_name()));
}

void refuse_leftovers(const CLI::App& program) {
  const CLI::App& command = chosen_command(program);
  for (const std::string& word : program.remaining(/*recurse=*/true)) {
    if (word == "--") continue;
    std::vector<std::string> known;
    if (word.starts_with('-')) {
      for (const CLI::App* app : {&command, &program}) {
        for (const CLI::Option* option : app->get_options()) known.push_back(option->get_name());
      }
      const std::string name = word.substr(0, word.find('='));
      fail_usage(program, "unknown option " + excerpt(name) + suggestion(name, known));
    }
    if (&command != &program) fail_usage(program, "unexpected argument " + excerpt(word));
    for (const CLI::App* each : program.get_subcommands({})) known.push_back(each->get_name());
    fail_usage(program, "unknown command " + excerpt(word) + suggestion(word, known));
  }
}

std::string help_line(const std::string& spelling, const std::string& help) {
  return str("  {:<23}  {}\n", spelling, help);
}

std::string options_help(const CLI::App& command) {
  std::string text;
  for (const CLI::Option* option : command.get_options()) {
    const bool is_inherited = option == command.get_help_ptr() && command.get_parent() != nullptr;
    if (option->get_positional() || is_inherited) continue;
    // A command lists its program's options too, but they are shown apart.
    if (command.get_parent() != nullptr &&
        command.get_parent()->get_option_no_throw(option->get_name()) == option)
      continue;
    text +=
        help_line(option->get_name() + " " + option->get_option_text(), option->get_description());
  }
  return text;
}

std::string help_of(const CLI::App& command) {
  const CLI::App& program = command.get_parent() != nullptr ? *command.get_parent() : command;
  std::string usage = &command == &program ? "COMMAND" : command.get_name();
  std::string arguments;
  for (const CLI::Option* option : command.get_options()) {
    if (!option->get_positional()) continue;
    const std::string name = option->get_name() + (option->get_expected_max() > 1 ? "..." : "");
    usage += option->get_required() ? " " + name : " [" + name + "]";
    arguments += help_line(name, option->get_description());
  }
  std::string commands;
  for (const CLI::App* each : command.get_subcommands({})) {
    commands += help_line(each->get_name(), each->get_description());
  }
  std::string text =
      str("{}.\n\nUsage: {} {} [OPTIONS]\n", command.get_description(), program.get_name(), usage);
  const auto add = [&](std::string_view title, const std::string& lines) {
    if (!lines.empty()) text += str("\n{}:\n{}", title, lines);
  };
  add("Commands", commands);
  add("Arguments", arguments);
  if (&command != &program) add("Options", options_help(command));
  add("Options of every command", options_help(program));
  add("Examples", command.get_footer());
  return text;
}

Outline outline_of(const CLI::App& command) {
  Outline outline{command.get_name(), command.get_description()};
  for (const CLI::Option* option : command.get_options()) {
    const CLI::App* above = command.get_parent();
    const bool is_inherited =
        above != nullptr && above->get_option_no_throw(option->get_name()) != nullptr;
    if (option->get_positional() || is_inherited) continue;
    outline.flags.push_back({option->get_name(), option->get_description()});
  }
  for (const CLI::App* inner : command.get_subcommands({}))
    outline.commands.push_back(outline_of(*inner));
  return outline;
}

}  // namespace

Outline Command::outline() const { return outline_of(*app_); }

Command::Command(const std::string& name, const std::string& version, const std::string& summary)
    : program_(std::make_shared<CLI::App>(summary, name)) {
  app_ = program_.get();
  app_->set_help_flag("-h,--help", "Print this help");
  app_->set_version_flag("--version", name + " " + version, "Print the version");
  app_->require_subcommand(0, 1)->fallthrough()->allow_extras();
}

Command Command::add_command(const std::string& name, const std::string& summary) const {
  Command command = *this;
  command.app_ = app_->add_subcommand(name, summary);
  return command;
}

void Command::add_examples(const std::vector<std::string>& examples) const {
  app_->footer("  " + join(examples, "\n  ") + "\n");
}

void Command::on_run(std::function<void()> run) const {
  app_->final_callback([program = program_.get(), run = std::move(run)] {
    refuse_leftovers(*program);
    run();
  });
}

void Command::argument(const std::string& name, const std::string& help, std::string& value) const {
  const auto read = [&value](const CLI::results_t& given) {
    value = given.at(0);
    return true;
  };
  app_->add_option(name, CLI::callback_t(read), help)->required();
}

void Command::optional_argument(const std::string& name, const std::string& help,
                                std::optional<std::string>& value) const {
  const auto read = [&value](const CLI::results_t& given) {
    value = given.at(0);
    return true;
  };
  app_->add_option(name, CLI::callback_t(read), help);
}

void Command::optional_arguments(const std::string& name, const std::string& help,
                                 std::vector<std::string>& values) const {
  const auto read = [&values](const CLI::results_t& given) {
    values = given;
    return true;
  };
  app_->add_option(name, CLI::callback_t(read), help)->expected(1, -1)->allow_extra_args();
}

void Command::flag(const std::string& name, const std::string& help,
                   std::function<void()> set) const {
  app_->add_flag_callback(name, std::move(set), help);
}

void Command::option(const std::string& spelling, const std::string& help, Read read) const {
  const std::vector<std::string> words = split(spelling, ' ');
  const auto read_each = [name = words[0], read = std::move(read)](const CLI::results_t& given) {
    try {
      for (const std::string& value : given) read(value);
    } catch (const Error& error) {
      throw CLI::ValidationError(name, error.what());
    }
    return true;
  };
  CLI::Option* option = app_->add_option(words[0], CLI::callback_t(read_each), help);
  option->option_text(words.at(1));
  if (spelling.ends_with("...")) option->take_all();
}

void Command::option(const std::string& spelling, const std::string& help,
                     std::string& value) const {
  option(spelling, help, [&value](const std::string& given) {
    // More likely an unset shell variable than a wish for the default.
    if (given.empty()) fail(kInvalidArgument, "its value is empty");
    value = given;
  });
}

void Command::at_most_one_of(const std::vector<std::string>& names) const {
  for (size_t i = 0; i < names.size(); ++i) {
    for (size_t j = 0; j < i; ++j) app_->get_option(names[i])->excludes(app_->get_option(names[j]));
  }
}

void Command::run(int argc, char** argv) const {
  try {
    app_->parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return write_output(help_of(chosen_command(*app_)));
  } catch (const CLI::CallForVersion& version) {
    return write_output(str("{}\n", version.what()));
  } catch (const CLI::ValidationError& error) {
    fail_usage(*app_, error.what());  // What is left over after `-o token` may be the token.
  } catch (const CLI::ParseError& error) {
    refuse_leftovers(*app_);
    fail_usage(*app_, error.what());
  }
  refuse_leftovers(*app_);
  if (app_->get_subcommands().empty()) throw UsageError("a command is needed\n\n" + help_of(*app_));
}

}  // namespace nunatak::cli
