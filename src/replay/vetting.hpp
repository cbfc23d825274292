// What a call must pass before it is replayed. Each of these throws Unplayable.
#pragma once

#include "replay/scene.hpp"

namespace shim::replay {

/// The footprints of a call that passes are all that it touches. Its host values can be followed.
void vet_arguments(const Call& call);

/// cuBLAS takes pivots as row numbers, unchecked.
void vet_contents(const Scene& scene);

}  // namespace shim::replay
