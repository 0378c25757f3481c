// libFuzzer's entry for the record reader: any bytes give a profile or an Error, and what was read can be used.
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/diff.h"
#include "analysis/ranking.h"
#include "analysis/target.h"
#include "process/error.h"
#include "process/files.h"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  using namespace nmt;
  const process::Descriptor file{memfd_create("record", MFD_CLOEXEC)};
  process::write_all(file.get(), {bytes, size});
  try {
    // Unpacking libc's debug file would take nearly all of each run.
    const auto symbolizer = std::make_shared<symbols::Symbolizer>("", symbols::Effort::without_system_lines);
    const analysis::Profile profile = analysis::read_profile({fmt::format("/proc/self/fd/{}", file.get())}, symbolizer);
    for (const analysis::Site* site : analysis::rank_sites(profile, analysis::Order::bytes)) profile.frames(*site);
    analysis::app_by_library(profile);
    if (!analysis::diff_of(profile, profile).sites.empty()) __builtin_trap();
  } catch (const Error&) {
    return 0;  // a refusal is a right answer
  }
  return 0;
}
