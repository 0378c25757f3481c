#include "analysis/scan/paused_host.h"

#include "analysis/target.h"
#include "process/error.h"

namespace nmt::analysis {
namespace {

pid_t pid_of(const Profile& running) {
  if (!running.live_pid) fail("process {} is not running", running.process.pid);
  return *running.live_pid;
}

// With no block to look at, a scan of a program that has its own malloc would say that all is well.
void require_tracked_malloc(const Profile& profile) {
  if (!profile.misses_malloc()) return;
  fail("no call of malloc was seen, so there is no block to check: {}", profile.blind_spots.front());
}

}  // namespace

PausedHost::PausedHost(const Profile& running, const Progress& progress)
    : pause(pid_of(running)),
      profile(read_profile(running.target)),
      space(pid_of(running)),
      memory(space.thread()),
      heap(profile),
      written(space.written()) {
  if (profile.live_pid != running.live_pid) fail("process {} has just ended", pid_of(running));
  require_tracked_malloc(profile);
  if (!progress) return;
  memory.on_progress = [this, progress](std::uint64_t bytes) {
    read_bytes_ += bytes;
    if (read_bytes_ > expected_bytes_) return;
    progress("reading the paused process", static_cast<double>(read_bytes_) / static_cast<double>(expected_bytes_));
  };
}

}  // namespace nmt::analysis
