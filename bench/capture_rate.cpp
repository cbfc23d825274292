// The rate of --capture beside that of plain writes to the same disk, and its memory in two runs
// whose lengths are ten times apart. The files go to $TMPDIR.
//   capture_rate [BACKEND]    host by default, or cublas
#include "common.hpp"

namespace {

using bench::require;

constexpr std::size_t shorter_run = std::size_t{160} << 20U, longer_run = 10 * shorter_run;
constexpr int rounds = 3;

/// Waits until the file is on the disk, and removes it.
double seconds_to_flush(const std::string& path) {
  const int file = open(path.c_str(), O_RDWR);
  const double seconds = bench::seconds_for([&] { require(fsync(file) == 0, "flush the file"); });
  close(file);
  std::filesystem::remove(path);
  return seconds;
}

/// Holds the seconds until the kernel has the data, and until the disk has.
struct Times {
  double cached = 1e9, flushed = 1e9;

  void keep_best(double seconds, const std::string& path) {
    cached = std::min(cached, seconds);
    flushed = std::min(flushed, seconds + seconds_to_flush(path));
  }
};

double seconds_to_write(const std::string& path, std::size_t piece_bytes) {
  // A child's peak memory starts from this process's, which must stay below it.
  const std::string piece(std::min<std::size_t>(piece_bytes, 1U << 20U), 'x');
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0600);
  const double seconds = bench::seconds_for([&] {
    for (std::size_t done = 0; done < longer_run; done += piece.size())
      require(write(file, piece.data(), piece.size()) == std::ssize(piece), "write the file");
  });
  close(file);
  return seconds;
}

void measure(const std::string& backend, std::size_t operand_bytes) {
  const std::string path = bench::scratch_file("trace");
  const auto run = [&](const std::string& capture, std::size_t bytes) {
    std::filesystem::remove(path);
    return bench::cost_of(
        {"run", "--quiet", "--backend", backend, "--trace", path, "--capture=" + capture, "--",
         CAPTURE_LOAD, std::to_string(operand_bytes), std::to_string(bytes)},
        1);
  };
  Times disk;
  Times capture;
  double start_up = 1e9, hash = 1e9, longer_megabytes = 0;
  for (int round = 0; round < rounds; ++round) {
    start_up = std::min(start_up, run("off", operand_bytes).seconds);
    hash = std::min(hash, run("hash", longer_run).seconds);
  }
  // Each follows the removal of the other's file, so both find the cache in the same state.
  for (int round = 0; round < rounds; ++round) {
    const bench::Cost cost = run("data", longer_run);
    require(std::filesystem::file_size(path) > longer_run, "find all the data in the trace");
    longer_megabytes = std::max(longer_megabytes, cost.megabytes);
    capture.keep_best(cost.seconds, path);
    disk.keep_best(seconds_to_write(path, operand_bytes), path);
  }
  const double shorter_megabytes = run("data", shorter_run).megabytes;
  std::filesystem::remove(path);

  const auto compare = [&](const char* name, double ours, double plain) {
    std::printf("  %-16s %5.2f GB/s, and plain writes %5.2f GB/s: %.2f of their rate\n", name,
                longer_run / (ours - start_up) / 1e9, longer_run / plain / 1e9,
                plain / (ours - start_up));
  };
  std::printf("Operands of %zu KiB\n", operand_bytes >> 10U);
  compare("into the cache", capture.cached, disk.cached);
  compare("onto the disk", capture.flushed, disk.flushed);
  std::printf("  --capture=hash   %5.2f GB/s\n", longer_run / (hash - start_up) / 1e9);
  std::printf("  memory           %.1f MB after %zu MiB, and %.1f MB after %zu MiB: %.2f times\n",
              shorter_megabytes, shorter_run >> 20U, longer_megabytes, longer_run >> 20U,
              longer_megabytes / shorter_megabytes);
  std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) {
  setenv("OPENBLAS_NUM_THREADS", "1", 1);
  std::puts("The times include the calls themselves.");
  for (const std::size_t kibibytes : {64, 1024, 16 * 1024})
    measure(argc > 1 ? argv[1] : "host", kibibytes << 10U);
}
