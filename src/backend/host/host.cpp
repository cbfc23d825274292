#include "backend/host/host.hpp"

#include "base/line_writer.hpp"
#include "base/text.hpp"

namespace shim {
namespace {

class HostBackend final : public Backend {
 public:
  void execute(Call& call) override {
    say_once(format("the CPU back end has no {}; returning CUBLAS_STATUS_NOT_SUPPORTED",
                    call.routine->name.view()));
    refuse(call, Status::not_supported);
  }
};

}  // namespace

Backend& host_backend() {
  static constinit HostBackend backend;
  return backend;
}

}  // namespace shim
