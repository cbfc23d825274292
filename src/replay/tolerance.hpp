// How far from the recorded result another correct library may land. docs/replay.md tells the rule.
#pragma once

#include "data/difference.hpp"
#include "replay/scene.hpp"

namespace shim::replay {

/// For an item of the scene that has its `after`.
Tolerance usual_tolerance(const trace::RecordedCall& recorded, const Scene& scene,
                          const Item& output);

}  // namespace shim::replay
