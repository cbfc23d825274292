// Setting up the environment in which a program runs through the shim.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/options.hpp"

namespace shim::tool {

/// Empty if it is not set.
std::string variable(const char* name);

/// The file that a command names, if there is one that can be run.
std::optional<std::string> find_program(const std::string& command);

/// The folder that holds libcublas_shim.so, found from where this command is.
std::filesystem::path library_folder();
std::filesystem::path shim_library();

/// The libcublasLt that belongs to a libcublas. That binds to whichever is loaded already, so its
/// own has to come first.
std::optional<std::filesystem::path> lt_beside(const std::filesystem::path& library);

/// Adds a library to LD_PRELOAD, after the user's own.
void preload(const std::filesystem::path& library);

/// Puts a folder at the front of LD_LIBRARY_PATH.
void search_first(const std::filesystem::path& folder);

/// Arranges for child processes to load the shim, and what these options need beside it.
void attach_shim(const Options& options);

/// For a program that ended before its first cuBLAS call: if the CPU back end was chosen and a
/// static CUDA runtime is the likely cause, says so and returns true.
bool explain_unreached_stand_in(const Options& options, const std::string& command);

}  // namespace shim::tool
