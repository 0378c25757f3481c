// How the host and the command work together on a leak scan at exit. The host runs
//
//   nmt --scan-at-exit RECORD SUPPRESSIONS print|keep THREAD STACK_POINTER
//
// and keeps what that writes as one of two facts.
#pragma once

#include <string_view>

namespace nmt::record {

inline constexpr std::string_view kScanAtExit = "--scan-at-exit";
inline constexpr std::string_view kPrintLeaks = "print";

// After status 0 or 1: a line "STANDING SITE HOLDER COUNT BYTES" for each group of blocks.
inline constexpr std::string_view kLeaksFact = "leaks";
// Otherwise: why there was no scan.
inline constexpr std::string_view kNoLeakScanFact = "leaks.failure";

}  // namespace nmt::record
