// --leaks: as the process exits, the nmt command scans it from outside, and the result goes into the record.
#pragma once

namespace nmt::track {

// Finds the files while the working directory is still the first. A missing suppressions file ends the process with
// status 2.
void prepare_exit_scan() noexcept;

// Call it outside the tracker. Gives the status to exit with: that of --error-exitcode, unless `nmt run` sees to that.
int scan_at_exit(int status) noexcept;

}  // namespace nmt::track
