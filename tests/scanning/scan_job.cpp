// scan_job TYPE COUNT WANTS_SUMS: prints the scan kernel's argument for a vector in hexadecimal,
// and then the kernel. The vector, the totals and the answer lie at 1, 2 and 3 times 2^20.
#include <cstdio>
#include <cstdlib>

#include "base/hash.hpp"
#include "check/scans.hpp"
#include "cuda/scan_kernel.hpp"

int main(int argc, char** argv) {
  using namespace shim;
  if (argc != 4) return 2;
  const auto type = static_cast<DataType>(std::atoi(argv[1]));
  const Footprint vector = Footprint::list(Role::x, Access::read, std::atoi(argv[2]));
  std::optional<Region> region = region_of({{vector, 1 << 20, size_of(type), false, {}}, type, -1});
  if (!region) return 1;
  region->wants_sums = std::atoi(argv[3]);
  scan_kernel::Job job = scan_kernel::Job::of(*region);
  job.totals = 2 << 20;
  job.answer = 3 << 20;
  for (const char byte : bytes_in(job)) std::printf("%02x", static_cast<unsigned char>(byte));
  std::printf("\n%s", scan_kernel::source().c_str());
}
