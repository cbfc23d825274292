// Streams and events. All work is done before its call returns, so a stream is always idle.
#pragma once

#include "entry.hpp"

namespace shim::cudart {

bool is_stream(cudaStream_t stream);

void destroy_streams_and_events();

/// `enter`, for a function that takes a stream.
template <class Body>
cudaError_t enter_stream(cudaStream_t stream, Body body) {
  return enter([&] { return is_stream(stream) ? body() : cudaErrorInvalidResourceHandle; });
}

}  // namespace shim::cudart
