#pragma once

#include <chrono>
#include <cstdio>

#include "heap/collectors/pause.h"

namespace nmt::heap {

struct Moment {
  std::uint64_t step;
  std::chrono::microseconds time;
};

// What HotSpot 8 prints under -XX:+PrintGCDetails -XX:+PrintGCTimeStamps. Every duration is zero.
class GcLog {
 public:
  GcLog(std::FILE* stream, const JvmFlags& flags, bool perm_gen);

  void write(const Pause& pause, Moment moment) const;
  void write_cycle_start(const Occupancy& now, Moment moment) const;
  void write_cycle_end(const Occupancy& now, Moment moment) const;
  void write_heap(const Occupancy& now) const;

 private:
  struct Names {
    std::string_view young;
    std::string_view old;
    std::string_view young_space;
    std::string_view old_space;
  };

  static Names names_for(CollectorKind collector);
  std::string serial_parts(const Pause& pause, const std::string& stamp) const;
  std::string parallel_parts(const Pause& pause) const;
  std::string ages(const YoungPart& young) const;
  void put(const std::string& text) const { std::fputs(text.c_str(), stream_); }

  std::FILE* stream_;
  const JvmFlags& flags_;
  Names names_;
  std::string_view metadata_name_;
};

}  // namespace nmt::heap
