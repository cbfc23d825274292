#include <CLI/CLI.hpp>
#include <span>

#include "base/line_writer.hpp"
#include "base/text.hpp"
#include "tool/verbs.hpp"

namespace shim::tool {
namespace {

const CLI::App& find_verb(const CLI::App& app, const std::string& word) {
  std::vector<std::string> known;
  for (const CLI::App* verb : app.get_subcommands({})) {
    if (verb->get_name() == word) return *verb;
    known.push_back(verb->get_name());
  }
  throw Failure(
      format("unknown command '{}'; did you mean '{}'?", printable(word), nearest(word, known)));
}

const CLI::Option& find_option(const CLI::App& verb, const std::string& word) {
  if (const CLI::Option* option = verb.get_option_no_throw(word)) return *option;
  std::vector<std::string> known;
  for (const CLI::Option* option : verb.get_options()) {
    for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
  }
  throw Failure(
      format("unknown option '{}'; did you mean '{}'?", printable(word), nearest(word, known)));
}

/// Names the nearest to an unknown verb or option, and moves a program's words out of the parser's
/// way. Returns how many words are left for it.
int screen_words(const CLI::App& app, std::span<char*> words, Invocation& invocation) {
  if (words.size() < 2 || words[1][0] == '-') return static_cast<int>(words.size());
  const CLI::App& verb = find_verb(app, words[1]);
  const bool takes_program = verb.get_option_no_throw("program") != nullptr;
  for (std::size_t i = 2; i < words.size(); ++i) {
    const std::string word = words[i];
    if (takes_program && (word == "--" || !word.starts_with('-'))) {
      const std::span<char*> program = words.subspan(word == "--" ? i + 1 : i);
      invocation.program.assign(program.begin(), program.end());
      return static_cast<int>(i);
    }
    if (word == "--") break;
    if (!word.starts_with("--")) continue;
    const std::string name = word.substr(0, word.find('='));
    if (find_option(verb, name).get_items_expected_min() > 0 && name == word) ++i;
  }
  return static_cast<int>(words.size());
}

int run_command(int argc, char** argv) {
  CLI::App app("Validates, logs and traces a program's calls to cuBLAS.", "cublas-shim");
  app.set_version_flag("--version", "cublas-shim " CUBLAS_SHIM_VERSION);
  app.require_subcommand(1);
  Invocation invocation;
  add_run(app, invocation);
  try {
    app.parse(screen_words(app, std::span(argv, static_cast<std::size_t>(argc)), invocation), argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : Failure::trouble;
  }
  return invocation.exit_status;
}

}  // namespace
}  // namespace shim::tool

int main(int argc, char** argv) {
  try {
    return shim::tool::run_command(argc, argv);
  } catch (const shim::tool::Failure& failure) {
    shim::say(failure.what());
    return failure.exit_status;
  } catch (const std::exception& error) {
    shim::say(error.what());
    return shim::tool::Failure::trouble;
  }
}
