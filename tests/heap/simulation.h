#pragma once

#include <array>
#include <string>

#include "heap/flags/flag_words.h"
#include "heap/simulate.h"

namespace nmt::heap {

inline JvmFlags flags_of(std::string_view text) {
  return parse_jvm_flags(split_jvm_flags(std::array{std::string{text}}));
}

inline RunResult run_script(std::string_view script, std::string_view flags, const RunOptions& options = {}) {
  return simulate(script, flags_of(flags), options);
}

inline constexpr std::array kCollectorFlags{
    "-XX:+UseSerialGC",
    "-XX:+UseParallelGC -XX:-UseParallelOldGC -XX:-UseAdaptiveSizePolicy -XX:ParallelGCThreads=3",
    "-XX:+UseParallelOldGC -XX:-UseAdaptiveSizePolicy -XX:ParallelGCThreads=3",
    "-XX:+UseParallelOldGC -XX:ParallelGCThreads=2",
    "-XX:+UseConcMarkSweepGC -XX:CMSInitiatingOccupancyFraction=5",
};

}  // namespace nmt::heap
