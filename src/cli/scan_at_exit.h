// The scan that a process under --leaks has made of itself as it exits: see record/leak_facts.h.
#pragma once

#include <span>
#include <string_view>

namespace nmt::cli {

// `words` follow record::kScanAtExit. Returns the exit status.
int scan_at_exit(std::span<const std::string_view> words);

}  // namespace nmt::cli
