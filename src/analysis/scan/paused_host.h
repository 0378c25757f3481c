// A tracked process held still, with its record and its mappings as of that moment.
#pragma once

#include <functional>

#include "analysis/scan/heap.h"
#include "process/pause.h"

namespace nmt::analysis {

// Told what is being done, and how much of it is: from 0 to 1.
using Progress = std::function<void(std::string_view step, double done)>;

struct PausedHost {
  // `running` must have a live_pid.
  PausedHost(const Profile& running, const Progress& progress);

  process::Pause pause;
  Profile profile;
  process::AddressSpace space;
  process::Memory memory;
  Heap heap;
  process::RangeSet written;  // every page that may hold something

  // Reading this much more ends the progress.
  void expect(std::uint64_t bytes) { expected_bytes_ = read_bytes_ + bytes; }

 private:
  std::uint64_t read_bytes_ = 0;
  std::uint64_t expected_bytes_ = 0;
};

}  // namespace nmt::analysis
