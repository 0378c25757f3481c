#include "analysis/scan/paused_host.h"

#include "analysis/target.h"
#include "process/error.h"

namespace nmt::analysis {

PausedHost::PausedHost(const Profile& running, const Progress& progress)
    : pause(*running.live_pid),
      profile(read_profile(running.target)),
      space(*running.live_pid),
      memory(space.thread()),
      heap(profile),
      written(space.written()) {
  if (profile.live_pid != running.live_pid) fail("process {} has just ended", *running.live_pid);
  if (!progress) return;
  memory.on_progress = [this, progress](std::uint64_t bytes) {
    read_bytes_ += bytes;
    if (read_bytes_ > expected_bytes_) return;
    progress("reading the paused process", static_cast<double>(read_bytes_) / static_cast<double>(expected_bytes_));
  };
}

}  // namespace nmt::analysis
