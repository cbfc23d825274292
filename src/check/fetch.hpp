// Copying a live call's memory to the host. It synchronises, so never use it during graph capture.
#pragma once

#include "check/inspection.hpp"
#include "data/parcel.hpp"

namespace shim {

struct LiveParcels {
  std::vector<Parcel> sound;  // whose memory exists, with their pointers filled in
  /// Not if an argument is illegal, an operand is misplaced, or the call reads more than parcels.
  bool are_all = false;
};

/// Before the call. It relies on no check having run.
LiveParcels live_parcels(const Inspection& inspection);

/// Once the stream's earlier work is done. `contents` has room for Parcel::size().
bool fetch(const Inspection& inspection, const Parcel& sound, char* contents);

/// Its contents where they lie, if the CPU can read them there in one piece. Otherwise null.
const char* contents_in_place(const Inspection& inspection, const Parcel& sound);

}  // namespace shim
