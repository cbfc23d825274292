#include "findings/suppressions.hpp"

#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <set>

#include "base/files.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "stacks/folding.hpp"

namespace shim {
namespace {

constexpr std::string_view blanks = " \t";

bool glob_matches(const std::string& glob, std::string_view text, int flags = 0) {
  return fnmatch(glob.c_str(), std::string(text).c_str(), flags) == 0;
}

/// A glob for a path may leave out any of its leading folders.
bool matches_path(const std::string& glob, const std::string& path) {
  return glob_matches(glob, base_name(path)) || glob_matches(glob, path) ||
         glob_matches("*/" + glob, path);
}

/// A glob for a function may leave out its namespaces and classes.
bool matches_function(const std::string& glob, const std::string& name) {
  return glob_matches(glob, name) || glob_matches("*[.:]" + glob, name);
}

/// Returns each text without wildcards that matches_function accepts for some frame, and "".
std::set<std::string_view> plain_names_in(const std::vector<Frame>& stack) {
  std::set<std::string_view> names{""};
  for (const Frame& frame : stack) {
    const std::string_view name = frame.function;
    for (std::size_t at = 0; at < name.size(); ++at) {
      if (at == 0 || name[at - 1] == '.' || name[at - 1] == ':') names.insert(name.substr(at));
    }
  }
  return names;
}

/// Returns a value that matches this text. Whatever cannot stand in quotes becomes a wildcard.
std::string as_value(std::string_view text) {
  std::string glob = literal_in_glob(text);
  std::ranges::replace_if(
      glob, [](unsigned char each) { return each == '"' || each < ' '; }, '?');
  return glob.find_first_of(" ,;#'") == std::string::npos ? glob : '"' + glob + '"';
}

bool is_quoted(std::string_view text) { return text.starts_with('"') || text.starts_with('\''); }

/// Removes and returns the next word of a line. It ends at one of `ends`, or at the closing quote.
std::string take_word(std::string_view& text, std::string_view ends) {
  const bool quoted = is_quoted(text);
  if (quoted) {
    ends = text.substr(0, 1);
    text.remove_prefix(1);
  }
  const std::size_t end = std::min(text.find_first_of(ends), text.size());
  std::string word(text.substr(0, end));
  text = trimmed(text.substr(std::min(end + (quoted ? 1 : 0), text.size())));
  return word;
}

/// Returns an error message for a malformed value, or an empty string. Any word could be the name
/// of a module, so without this check a typing mistake would silently match nothing.
std::string check_value(const std::string& key, std::string_view text) {
  const bool quoted = is_quoted(text);
  if (quoted && text.find(text.front(), 1) == std::string_view::npos)
    return format("the quote after '{}' is not closed", key);
  const std::string value = take_word(text, blanks);
  const bool is_next_field =
      glob_matches("@(rule|routine|module|function|file)[:=]*", value, FNM_EXTMATCH | FNM_CASEFOLD);
  if (value.empty() || (!quoted && (value.starts_with('#') || is_next_field)))
    return format("'{}' has no value", key);
  const std::size_t separator = quoted ? std::string::npos : value.find_first_of(",;");
  if (separator == std::string::npos) return {};
  return format("fields are parted by spaces and entries by lines, not by '{}'", value[separator]);
}

std::string check_rule_glob(const std::string& glob) {
  for (const Rule& each : rules()) {
    if (glob_matches(glob, each.id, FNM_CASEFOLD)) return {};
  }
  return format("'{}' matches no rule{}", printable(glob),
                did_you_mean(nearest_rule(glob), "; `cublas-shim explain` lists the rules"));
}

}  // namespace

std::string Suppressions::parse(std::string_view text, Line& into) {
  while (!text.empty() && !text.starts_with('#')) {
    std::string key = take_word(text, " \t:=");
    std::ranges::transform(key, key.begin(), [](char letter) {
      return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
    });
    std::string* field = key == "rule"       ? &into.rule
                         : key == "routine"  ? &into.routine
                         : key == "module"   ? &into.module
                         : key == "function" ? &into.function
                         : key == "file"     ? &into.file
                                             : nullptr;
    if (field == nullptr || !(text.starts_with(':') || text.starts_with('='))) {
      return format(
          "expected rule:ID, routine:NAME, function:NAME, file:FILE or module:FILE, but found '{}'",
          printable(key));
    }
    if (!field->empty()) return format("'{}' is given twice; use a line for each", key);
    text = trimmed(text.substr(1));
    if (std::string problem = check_value(key, text); !problem.empty()) return problem;
    *field = take_word(text, blanks);
  }
  std::string problem = into.rule.empty() ? "" : check_rule_glob(into.rule);
  if (!problem.empty() || into.routine.empty()) return problem;
  // Trying a glob on every routine is slow, and a generated file repeats a few of them.
  const auto [known, is_new] = problems_of_routines_.try_emplace(into.routine);
  if (is_new) known->second = check_routine_glob(into.routine);
  return known->second;
}

Suppressions::Suppressions(std::string_view content, const std::string& file_name,
                           std::vector<std::string>& problems) {
  if (content.starts_with("\xff\xfe") || content.starts_with("\xfe\xff") ||
      content.find('\0') != std::string_view::npos) {
    problems.push_back(
        format("{} is not UTF-8 text. If it is UTF-16, save it as UTF-8.", printable(file_name)));
    return;
  }
  if (content.starts_with("\xef\xbb\xbf")) content.remove_prefix(3);
  for (int number = 1; !content.empty(); ++number) {
    const std::size_t end = std::min(content.find_first_of("\r\n"), content.size());
    const std::string_view text = trimmed(content.substr(0, end));
    content.remove_prefix(
        std::min(end + (content.substr(end).starts_with("\r\n") ? 2 : 1), content.size()));
    if (text.empty() || text.starts_with('#')) continue;
    Line line;
    if (const std::string problem = parse(text, line); problem.empty()) {
      looks_at_stacks_ = looks_at_stacks_ || !line.function.empty() || !line.file.empty();
      const bool is_glob = line.function.find_first_of("*?[\\") != std::string::npos;
      lines_.emplace(is_glob ? "" : line.function, line);
    } else {
      problems.push_back(format("{}, line {}: {}", printable(file_name), number, problem));
    }
  }
}

Suppressions Suppressions::from_file(const std::string& path, std::vector<std::string>& problems) {
  if (struct stat status{}; stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode)) {
    problems.push_back(format(
        "{} is a pipe, but each process must read the suppressions for itself. Put them in a file.",
        printable(path)));
    return {};
  }
  if (const std::optional<std::string> content = read_file(path)) return {*content, path, problems};
  const int error = errno;
  problems.push_back(
      format("cannot read the suppressions in {}: {}", printable(path), error_text(error)));
  return {};
}

std::string Suppressions::entry_for(std::string_view rule, std::string_view routine,
                                    const Frame& frame) {
  std::string entry = "rule:" + as_value(rule);
  if (check_routine_glob(std::string(routine)).empty()) entry += " routine:" + as_value(routine);
  if (!frame.function.empty()) entry += " function:" + as_value(frame.function);
  const std::string& path = frame.file.empty() ? frame.module : frame.file;
  return path.empty() ? entry : entry + " file:" + as_value(base_name(path));
}

bool Suppressions::matches(const Rule& rule, const Routine& routine, const std::string& caller,
                           const std::vector<Frame>& stack) const {
  if (lines_.empty()) return false;
  std::vector<std::string> modules{caller};
  const Frame shown = first_own_frame(stack);
  for (const Frame* frame : {&shown, first_frame_outside_packages(stack)}) {
    if (frame != nullptr && frame->is_python) modules.push_back(frame->file);
  }
  const auto is_match = [&](const auto& entry) {
    const Line& line = entry.second;
    const auto is_its_module = [&](const std::string& path) {
      return line.module.empty() || matches_path(line.module, path);
    };
    const auto is_its_frame = [&](const Frame& frame) {
      return (line.function.empty() || matches_function(line.function, frame.function)) &&
             (line.file.empty() || matches_path(line.file, frame.file) ||
              matches_path(line.file, frame.module));
    };
    return (line.rule.empty() || glob_matches(line.rule, rule.id, FNM_CASEFOLD)) &&
           (line.routine.empty() || routine.matches(line.routine)) &&
           std::ranges::any_of(modules, is_its_module) && std::ranges::any_of(stack, is_its_frame);
  };
  return std::ranges::any_of(plain_names_in(stack), [&](std::string_view name) {
    const auto [first, last] = lines_.equal_range(name);
    return std::any_of(first, last, is_match);
  });
}

}  // namespace shim
