// A reproducer's data: stretches of its buffers, as they are before the call and after it.
#pragma once

#include "replay/scene.hpp"

namespace shim::tool {

/// From the first byte of some items to the last, gaps and all, so that one copy moves it.
struct Image {
  Word begin, end;  // scene addresses in one buffer
  std::vector<const replay::Item*> items;
};

/// One for each buffer that holds captured inputs.
std::vector<Image> input_images(const replay::Scene& scene);

/// One for each captured output in each buffer. The groups of a call share one.
std::vector<Image> output_images(const replay::Scene& scene);

std::string bytes_of(const Image& image, const replay::Scene& scene, bool is_after);

}  // namespace shim::tool
