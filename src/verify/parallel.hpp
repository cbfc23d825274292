// Sharing a large loop among the processors.
#pragma once

#include <cstdint>
#include <functional>

namespace shim::verify {

/// Runs `part` on pieces of the range from 0 to `count`, which stands for `elements` of work in
/// all. Its threads have ended when it returns, and take none of the program's signals.
void in_parts(std::int64_t count, double elements,
              const std::function<void(std::int64_t first, std::int64_t end)>& part);

}  // namespace shim::verify
