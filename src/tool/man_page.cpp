#include "tool/man_page.hpp"

#include "base/text.hpp"

namespace shim::tool {
namespace {

constexpr const char* opening = R"(.TH CUBLAS-SHIM 1 "" "cublas-shim )" CUBLAS_SHIM_VERSION R"("
.ad l
.nh
.SH NAME
cublas-shim \- validate, log and trace a program's calls to cuBLAS
.SH SYNOPSIS
.B cublas\-shim
.I COMMAND
.RI [ OPTIONS ]
.RI [ ARGUMENTS ]
.SH DESCRIPTION
The shim stands between an unmodified program and NVIDIA's cuBLAS.
It checks each call, and names a mistake by routine, argument and source line.
It can record the calls in a trace, which the other commands read.
.SH COMMANDS
)";

constexpr const char* closing = R"(.SH ENVIRONMENT
Each option of
.B run
is also a variable, which is named beside it.
So a program that has
.I libcublas_shim.so
in
.B LD_PRELOAD
needs no command.
.SH EXIT STATUS
.B run
ends as its program did.
The other commands end with 0 if all is well, with 1 if they found a difference or a problem,
and with 2 if they could not do their work.
.SH SEE ALSO
The manual, in
.I share/doc/cublas\-shim
of the installation.
)";

std::string roff(std::string_view text) {
  std::string escaped = "\\&";  // so that a leading dot or quote is not a request
  for (const char letter : text)
    escaped += letter == '-' ? "\\-" : letter == '\\' ? "\\e" : std::string(1, letter);
  return escaped;
}

bool is_option(const Parameter& parameter) { return parameter.name.starts_with('-'); }

std::string usage(const Verb& verb) {
  std::string operands;
  bool has_options = false;
  for (const Parameter& parameter : verb.parameters) {
    has_options |= is_option(parameter);
    if (is_option(parameter)) continue;
    operands += parameter.count == Parameter::Count::optional
                    ? format(" [{}]", parameter.placeholder)
                    : ' ' + parameter.placeholder;
    if (parameter.count == Parameter::Count::many) operands += "...";
  }
  return verb.name + (has_options ? " [OPTIONS]" : "") + operands +
         (verb.takes_program ? " -- PROGRAM [ARGS]" : "");
}

}  // namespace

std::string man_page(const std::vector<Verb>& verbs) {
  std::string page = opening;
  for (const Verb& verb : verbs) {
    page += format(".SS {}\n{}.\n", roff(usage(verb)), roff(verb.help));
    for (const Parameter& parameter : verb.parameters) {
      const std::string name = is_option(parameter) ? join(split(parameter.name, ','), ", ") : "";
      page += format(".TP\n\\fB{}\\fR{}\\fI{}\\fR\n{}\n", roff(name), name.empty() ? "" : " ",
                     roff(parameter.placeholder), roff(parameter.help));
    }
  }
  return page + closing;
}

}  // namespace shim::tool
