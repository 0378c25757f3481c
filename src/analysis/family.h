// The records of one `nmt run`: the command's own, and those of its descendants.
#pragma once

#include <functional>
#include <set>

#include "analysis/target.h"

namespace nmt::analysis {

// What is left to tell once the records are gone.
struct RunOutcome {
  std::optional<Profile> command;          // nothing if it left no record
  std::optional<Profile> largest_child;    // by peak
  std::vector<Overview> notable_children;  // a few: the killed ones first, then by peak
  std::size_t children = 0;                // that have ended
  std::size_t untracked_children = 0;      // of those, the ones that went on to a program that was not tracked
  std::vector<pid_t> still_running;
  std::size_t damaged_blocks = 0;
  std::vector<std::string> problems;  // records that could not be read or kept
};

class Family {
 public:
  struct Wishes {
    std::string output;    // the value of -o, or empty
    bool profiles = true;  // without them, the outcome stays empty and no record is read
    // Called for each process that has ended, before its record is saved or removed.
    std::function<void(Profile&)> inspect;
  };

  // Make it before the command starts.
  explicit Family(Wishes wishes);

  // Deals with the records of descendants that have ended. False if the run has no descendants just now.
  bool collect_children(pid_t command);
  RunOutcome finish(pid_t command, int wait_status);

 private:
  std::vector<ListedRecord> own_records() const;
  bool collect_children(const std::vector<ListedRecord>& records, pid_t command);
  void collect_command(const std::vector<ListedRecord>& records, pid_t command, int wait_status);
  std::optional<Profile> settle(const Target& target, bool save, std::optional<int> wait_status = {});
  void note_child(Profile profile);

  Wishes wishes_;
  std::int64_t started_monotonic_ms_;
  std::shared_ptr<symbols::Symbolizer> symbolizer_;
  std::set<std::pair<pid_t, std::int64_t>> kept_;  // children that were dealt with, and whose records stay
  RunOutcome outcome_;
};

}  // namespace nmt::analysis
