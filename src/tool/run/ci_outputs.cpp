#include "tool/run/ci_outputs.hpp"

#include <filesystem>
#include <set>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/line_writer.hpp"
#include "base/text.hpp"
#include "findings/suppressions.hpp"

namespace shim::tool {
namespace {

/// Replaces each byte for which `is_special` is true with a % and two hexadecimal digits.
std::string percent_encoded(std::string_view text, auto is_special) {
  std::string encoded;
  for (const unsigned char each : text)
    encoded += is_special(each) ? format("%{:02X}", each) : std::string(1, static_cast<char>(each));
  return encoded;
}

/// CI systems know a file by its path in the repository, in whose root a job normally runs.
std::string path_in_repository(const std::string& file) {
  std::error_code unknown;
  const std::filesystem::path path = std::filesystem::path(file).lexically_normal();
  const std::filesystem::path inside =
      path.lexically_relative(std::filesystem::current_path(unknown));
  return inside.empty() || *inside.begin() == ".." ? path : inside;
}

/// A line of the repository is more use to its owner than one of a library that it calls.
const Frame& frame_to_mark(const SiteCount& site) {
  const auto own = std::ranges::find_if(site.stack, [](const Frame& each) {
    const std::string path = path_in_repository(each.file);
    return each.line > 0 && !path.starts_with('/') && !path.starts_with("../") &&
           path.find("-packages/") == std::string::npos;
  });
  return own != site.stack.end() ? *own : site.frame;
}

std::string full_message(const SiteCount& site) {
  return format("{}: {}{}{}", site.routine, site.message,
                site.hint.empty() ? "" : "\nhint: ", site.hint);
}

void write_location(Json& json, const Frame& frame) {
  const std::string path = path_in_repository(frame.file.empty() ? frame.module : frame.file);
  const std::string uri = percent_encoded(path, [](unsigned char each) {
    return std::isalnum(each) == 0 &&
           std::string_view("/-._~").find(static_cast<char>(each)) == std::string_view::npos;
  });
  json.key("physicalLocation").object([&] {
    json.key("artifactLocation").object([&] {
      json.field("uri", uri.starts_with('/') ? "file://" + uri : uri);
    });
    if (frame.line > 0) json.key("region").object([&] { json.field("startLine", frame.line); });
  });
  json.key("message").object([&] { json.field("text", frame.text()); });
}

void write_result(Json& json, const SiteCount& site) {
  json.field("ruleId", site.rule);
  json.field("level", name_of(site.severity));
  json.key("message").object([&] { json.field("text", full_message(site)); });
  json.field("occurrenceCount", site.count);
  json.key("locations").objects(std::array{frame_to_mark(site)}, [&](const Frame& frame) {
    write_location(json, frame);
  });
  json.key("stacks").objects(std::array{site.stack}, [&](const std::vector<Frame>& stack) {
    json.key("frames").objects(stack, [&](const Frame& frame) {
      json.key("location").object([&] { write_location(json, frame); });
    });
  });
}

std::string as_sarif(const std::vector<SiteCount>& sites) {
  std::string text;
  Json json(text);
  const auto write_rule = [&](const Rule& rule) {
    json.field("id", rule.id);
    json.key("shortDescription").object([&] { json.field("text", rule.summary()); });
    json.key("fullDescription").object([&] { json.field("text", rule.explanation); });
    json.key("defaultConfiguration").object([&] { json.field("level", name_of(rule.severity)); });
  };
  const auto write_run = [&] {
    json.key("tool").object([&] {
      json.key("driver").object([&] {
        json.field("name", "cublas-shim");
        json.field("version", CUBLAS_SHIM_VERSION);
        json.key("rules").objects(rules(), write_rule);
      });
    });
    json.key("results").objects(sites, [&](const SiteCount& site) { write_result(json, site); });
  };
  json.object([&] {
    json.field("version", "2.1.0");
    json.key("runs").array([&] { json.object(write_run); });
  });
  return text + '\n';
}

/// Returns a workflow command of GitHub Actions.
std::string as_annotation(const SiteCount& site) {
  const auto is_special = [](unsigned char each) { return each == '%' || each < ' '; };
  const auto in_property = [&](unsigned char each) {
    return is_special(each) || each == ':' || each == ',';
  };
  const Frame& frame = frame_to_mark(site);
  const std::string place =
      frame.line > 0
          ? format("file={},line={},", percent_encoded(path_in_repository(frame.file), in_property),
                   frame.line)
          : "";
  return format(
      "::{} {}title=cublas-shim [{}]::{}\n", name_of(site.severity), place,
      percent_encoded(site.rule, in_property),
      percent_encoded(format("{}\nat {}", full_message(site), site.frame.text()), is_special));
}

/// Appends the entries that the text of a suppression file does not have yet.
void add_entries(std::string& text, const std::vector<SiteCount>& sites) {
  std::set<std::string> lines;
  for (const std::string& line : split(text, '\n')) lines.emplace(line, 0, line.find('\r'));
  for (const SiteCount& site : sites) {
    const std::string entry = Suppressions::entry_for(site.rule, site.routine, site.frame);
    if (lines.insert(entry).second) text += entry + '\n';
  }
}

}  // namespace

std::vector<Parameter> CiOutputs::parameters() {
  return {{"--sarif", "FILE", "Write the warnings and errors as SARIF, for code scanning"},
          {"--github-annotations", "", "Also print them as annotations for GitHub Actions"},
          {"--write-suppressions", "FILE",
           "Add an entry for each of them to this file, for --suppress"}};
}

CiOutputs::CiOutputs(const Arguments& arguments)
    : annotates_(arguments.has("--github-annotations")) {
  if (arguments.has("--sarif")) sarif_.emplace(arguments.value("--sarif"));
  if (!arguments.has("--write-suppressions")) return;
  const std::string path = arguments.value("--write-suppressions");
  std::error_code unknown;
  std::string kept;
  if (std::filesystem::is_regular_file(path, unknown)) {
    std::vector<std::string> problems;
    Suppressions::from_file(path, problems);
    if (!problems.empty())
      throw Failure("--write-suppressions adds only to a file of suppressions: " +
                    problems.front());
    kept = read_file(path).value_or("");
  }
  suppressions_.emplace(path).text = kept.empty() || kept.ends_with('\n') ? kept : kept + '\n';
}

void CiOutputs::write(const Tally& tally) {
  const std::vector<SiteCount> sites = tally.warnings_and_errors();
  for (const SiteCount& site : sites) {
    if (annotates_) standard_error().write(as_annotation(site));
  }
  if (suppressions_) {
    add_entries(suppressions_->text, sites);
    suppressions_->finish();
  }
  if (!sarif_) return;
  sarif_->write(as_sarif(sites));
  sarif_->finish();
}

}  // namespace shim::tool
