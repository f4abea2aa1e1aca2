// `nunatak completions`: a shell's script for the commands and flags that this build has.

#include "apps/cli/commands.h"
#include "apps/cli/terminal.h"
#include "kernel/base/error.h"
#include "kernel/base/text.h"

namespace nunatak::cli {
namespace {

std::string names_of(const std::vector<Outline>& words) {
  std::vector<std::string> names;
  names.reserve(words.size());
  for (const Outline& word : words) names.push_back(word.name);
  return join(names, " ");
}

// Where no word fits, the shell offers files.
std::string bash_script(const Outline& program) {
  std::string cases;
  for (const Outline& command : program.commands) {
    cases += str("      {}) flags+=' {}' commands='{}'; break ;;\n", command.name,
                 names_of(command.flags), names_of(command.commands));
  }
  return str(R"sh(_nunatak() {{
  local word current=${{COMP_WORDS[COMP_CWORD]}} flags='{}' commands='{}'
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case $word in
{}    esac
  done
  if [[ $current == -* ]]; then commands=$flags; fi
  COMPREPLY=($(compgen -W "$commands" -- "$current"))
}}
complete -o default -F _nunatak nunatak
)sh",
             names_of(program.flags), names_of(program.commands), cases);
}

std::string zsh_script(const Outline& program) {
  std::string cases;
  for (const Outline& command : program.commands) {
    cases += str("    {}) flags+=({}) choices=({}); break ;;\n", command.name,
                 names_of(command.flags), names_of(command.commands));
  }
  return str(R"sh(#compdef nunatak
local word
local -a flags=({}) choices=({})
for word in ${{words[2,CURRENT-1]}}; do
  case $word in
{}  esac
done
[[ $PREFIX == -* ]] && choices=($flags)
compadd -a choices || _files
)sh",
             names_of(program.flags), names_of(program.commands), cases);
}

std::string fish_lines(const Outline& command, const std::string& when,
                       const std::string& when_bare) {
  std::string lines;
  const auto add = [&](const std::string& condition, const std::string& word, std::string help) {
    std::erase_if(help, [](char c) { return c == '\'' || c == '\\'; });
    lines += str("complete -c nunatak -n '{}' {} -d '{}'\n", condition, word, help);
  };
  for (const Outline& flag : command.flags) {
    const bool is_long = flag.name.starts_with("--");
    add(when, is_long ? "-l " + flag.name.substr(2) : "-s " + flag.name.substr(1), flag.help);
  }
  for (const Outline& inner : command.commands) add(when_bare, "-f -a " + inner.name, inner.help);
  return lines;
}

std::string fish_script(const Outline& program) {
  const std::string seen = "__fish_seen_subcommand_from ";
  std::string script = fish_lines(program, "true", "not " + seen + names_of(program.commands));
  for (const Outline& command : program.commands) {
    script += fish_lines(command, seen + command.name, seen + command.name);
  }
  return script;
}

}  // namespace

void add_completions(const Command& program) {
  const Command command = program.add_command("completions", "Print a shell's completion script");
  const auto shell = std::make_shared<std::string>();
  command.argument("SHELL", "bash, zsh or fish", *shell);
  command.add_examples({"source <(nunatak completions bash)"});
  command.on_run([&program, shell] {
    const Outline outline = program.outline();
    if (*shell == "bash") return write_output(bash_script(outline));
    if (*shell == "zsh") return write_output(zsh_script(outline));
    if (*shell == "fish") return write_output(fish_script(outline));
    throw UsageError(str("the shell is bash, zsh or fish, not {}", excerpt(*shell)));
  });
}

}  // namespace nunatak::cli
