// Opening and writing files without ever harming the program.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shim {

/// Replaces %p with the process id, %h with the host, %r with the rank and %% with %.
std::string expand_file_name(std::string_view pattern);
std::string expand_file_name(std::string_view pattern, std::string_view rank);

/// Tells whether a file name has a field such as %p. In %%p there is none.
bool has_field(std::string_view pattern, char letter);

std::string host_name();

/// Returns the file that this process runs.
std::string program_path();

/// Returns the file that a command names, if there is one that can be run.
std::optional<std::string> find_program(const std::string& command);

/// Launchers put a process's rank in these. They nest, and the innermost comes first: torchrun, an
/// MPI's own launcher, the process managers, and then Flux, which may itself run under Slurm.
inline constexpr std::array rank_variables{
    "RANK",        "OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMIX_RANK",   "PMI_RANK",
    "PALS_RANKID", "ALPS_APP_PE",          "FLUX_TASK_RANK",      "SLURM_PROCID"};

/// Returns the rank that a launcher gave this process, if one did.
std::optional<int> process_rank();

std::string literal_in_glob(std::string_view path);

/// Returns the files that a glob matches, sorted.
std::vector<std::string> matches_of(const std::string& pattern);

/// Makes a path absolute and resolves its links. The path is unchanged if there is no such file.
std::string real_path(const std::string& path);

/// Returns a number that tells one file from another, or 0 if the descriptor is not open.
std::uint64_t identity_of(int descriptor);

/// Opens like open(2), but close-on-exec, and never as one of the three standard descriptors.
int open_file(const std::string& path, int flags);

/// Writes all the bytes and returns 0, or returns errno. It raises neither SIGPIPE nor SIGXFSZ.
int write_fully(int descriptor, std::string_view bytes, std::optional<std::uint64_t> offset = {});

/// Returns the whole of a file. On failure it returns nothing, and errno is set.
std::optional<std::string> read_file(const std::string& path);

/// What follows a path's last slash.
inline std::string base_name(std::string_view path) {
  return std::string(path.substr(path.rfind('/') + 1));
}

}  // namespace shim
