#include <CLI/CLI.hpp>
#include <span>

#include "base/line_writer.hpp"
#include "base/text.hpp"
#include "tool/verbs.hpp"

namespace shim::tool {
namespace {

/// Stops at the first word that is neither a verb nor one of its options, and names the nearest.
void reject_unknown_words(const CLI::App& app, std::span<char*> words) {
  if (words.empty() || words[0][0] == '-') return;
  std::vector<std::string> known;
  const CLI::App* verb = nullptr;
  for (const CLI::App* each : app.get_subcommands({})) {
    known.push_back(each->get_name());
    if (each->get_name() == words[0]) verb = each;
  }
  if (verb == nullptr)
    throw Failure(format("unknown command '{}'; did you mean '{}'?", printable(words[0]),
                         nearest(words[0], known)));

  known.clear();
  for (const CLI::Option* option : verb->get_options()) {
    for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
  }
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::string word = words[i];
    if (word == "--" || !word.starts_with("--")) return;
    const std::string name = word.substr(0, word.find('='));
    const CLI::Option* option = verb->get_option_no_throw(name);
    if (option == nullptr)
      throw Failure(
          format("unknown option '{}'; did you mean '{}'?", printable(name), nearest(name, known)));
    if (name == word && option->get_items_expected_min() > 0) ++i;
  }
}

int run_command(int argc, char** argv) {
  CLI::App app("Validates, logs and traces a program's calls to cuBLAS.", "cublas-shim");
  app.set_version_flag("--version", "cublas-shim " CUBLAS_SHIM_VERSION);
  app.require_subcommand(1);
  int exit_status = 0;
  add_run(app, exit_status);
  try {
    reject_unknown_words(app, std::span(argv, static_cast<std::size_t>(argc)).subspan(1));
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : Failure::trouble;
  }
  return exit_status;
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
