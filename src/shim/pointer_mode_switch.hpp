// --pointer-mode auto: gives one call the pointer mode that its scalars need.
#pragma once

#include "check/inspection.hpp"

namespace shim {

/// Switches the handle's mode while it lives. Where some inputs are on each side, it copies those
/// on the device to the host instead, which synchronises.
class PointerModeSwitch {
 public:
  explicit PointerModeSwitch(Inspection& inspection);
  ~PointerModeSwitch();
  PointerModeSwitch(const PointerModeSwitch&) = delete;
  PointerModeSwitch& operator=(const PointerModeSwitch&) = delete;

  static bool applies_to(const Inspection& inspection) {
    const Shape& shape = *inspection.call.shape;
    return shape.api == Api::v2 && shape.scalars != 0 && inspection.device != nullptr &&
           inspection.handle != nullptr && inspection.handle->life != Life::destroyed;
  }

 private:
  bool copy_to_host(std::uint32_t positions);
  void set_mode(PointerMode mode);

  Inspection& inspection_;
  PointerMode usual_mode_ = PointerMode::host;
  std::array<Word, max_params + 1> given_;
};

}  // namespace shim
