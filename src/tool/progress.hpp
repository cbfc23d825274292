// One line of progress on standard error, if that is a terminal and the work is long.
#pragma once

#include <string_view>

namespace shim::tool {

/// `done` runs from 0 to 1. It reads the clock, so call it once in many cheap steps.
void show_progress(std::string_view subject, double done);

void erase_progress();

/// Erases the line and keeps it away for a while, because other text is going to the terminal.
void hide_progress();

}  // namespace shim::tool
