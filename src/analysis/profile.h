// One moment of one process: a validated record as plain values. All analysis and rendering starts from here.
// Times ending in _ms count from the start of the process, unless they say `unix`.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/stacks.h"
#include "record/layout.h"

namespace nmt::analysis {

enum class State { running, exited, killed };
std::string_view name_of(State state);

struct Process {
  pid_t pid = 0;  // in its own pid namespace
  pid_t parent_pid = 0;
  pid_t supervisor_pid = 0;
  std::vector<std::string> arguments;
  State state = State::running;  // in a snapshot, as it was then
  std::optional<int> exit_code;  // these two are known only where `nmt run` waited for the process
  std::optional<int> signal;
  bool replaced = false;  // tracking ended before the process did, as at an exec of a static program
  record::Level level = record::Level::detail;
  std::int64_t started_unix_ms = 0;
  std::int64_t started_monotonic_ms = 0;
  std::uint64_t start_ticks = 0;
  // Its age at this moment. If nobody saw it end, the last time that it is known to have lived.
  std::int64_t age_ms = 0;

  // The arguments, joined by spaces.
  std::string command() const;
  // The last part of the first argument.
  std::string_view program() const;
};

struct Usage {
  std::int64_t peak_bytes = 0;
  std::int64_t malloc_bytes = 0;
  std::int64_t malloc_count = 0;
  std::uint64_t allocations = 0;
  std::int64_t reserved_bytes = 0;
  std::int64_t committed_bytes = 0;
  record::Ceiling ceiling{};
  std::uint64_t refusals = 0;

  std::int64_t bytes() const { return malloc_bytes + committed_bytes; }
};

// Bucket i of every History covers the samples from start_ms up to the next bucket's start, or to last_sample_ms.
struct Timeline {
  struct Bucket {
    std::int64_t start_ms = 0;
    std::uint32_t samples = 0;
  };
  std::vector<Bucket> buckets;  // oldest first
  std::int64_t last_sample_ms = 0;

  std::int64_t end_ms(std::size_t bucket) const {
    return bucket + 1 < buckets.size() ? buckets[bucket + 1].start_ms : last_sample_ms;
  }
};

// The least that was held at the samples of each bucket of the Timeline.
struct History {
  std::vector<std::uint64_t> floors;  // one for each bucket; empty if what is held never changed once it began
  std::uint64_t sampled_bytes = 0;    // at the last sample
  std::uint32_t steady_from = 0;      // without floors: the first bucket that held sampled_bytes throughout
  std::uint64_t deepest_fall = 0;     // from record::Series

  bool is_steady() const { return floors.empty(); }
  std::uint64_t floor(std::size_t bucket) const {
    if (!is_steady()) return floors[bucket];
    return bucket >= steady_from ? sampled_bytes : 0;
  }
};

struct Category {
  std::string name;
  Usage usage;
  History history;
};

struct Site {
  record::SiteId id{};  // as in block headers
  StackId stack{};
  record::Category category{};
  record::Source source = record::Source::malloc;
  std::int64_t bytes = 0;           // live; for mappings and thread stacks, committed
  std::int64_t count = 0;           // live blocks, or live runs of pages
  std::int64_t reserved_bytes = 0;  // mappings and thread stacks only
  std::uint64_t allocations = 0;
  std::uint64_t allocated_bytes = 0;
  std::int64_t bytes_at_peak = 0;  // at Profile::peak
  History history;
};

// The moment that Site::bytes_at_peak describes: at or near the total's peak.
struct Peak {
  std::int64_t bytes = 0;
  std::int64_t at_ms = 0;
};

struct Fault {
  record::FaultKind kind{};
  std::string summary;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::int64_t offset = 0;
  record::SiteId allocated_by{};
  StackId found_by{};
  StackId freed_by{};

  bool is_damage() const { return kind != record::FaultKind::limit; }
};

// Where a record is, and how to reach its process.
struct Target {
  std::string path;
  std::string root;          // what the process sees as /, if that is not what we see: /proc/PID/root
  std::optional<pid_t> pid;  // in our pid namespace, if that is not the record's own
};

struct Profile {
  Target target;
  Process process;
  // Set only if the process was running on this machine, with this very record, when it was read: its pid here.
  std::optional<pid_t> live_pid;
  bool is_snapshot = false;

  std::vector<Category> categories;  // by record::Category: all built-in ones, then the user's
  Usage total;                       // leaves out `tracker`
  Peak peak;
  Timeline timeline;
  std::vector<Site> sites;  // every one, also those that hold nothing now, in the order of their ids
  Stacks stacks;

  std::vector<record::Region> regions;  // those in use, by address
  std::vector<record::Span> spans;      // likewise
  std::vector<Fault> faults;
  std::map<std::string, std::string, std::less<>> facts;
  std::vector<std::string> blind_spots;  // see also Stacks::symbol_problems
  std::uint64_t record_bytes = 0;
  std::uint64_t table_bytes = 0;

  // Once, however often it is added.
  void add_blind_spot(std::string words);

  const Category& category(record::Category id) const { return categories[record::index_of(id)]; }
  const Category& category_of(const Site& site) const { return category(site.category); }
  std::optional<record::Category> find_category(std::string_view name) const;
  const Site* find(record::SiteId id) const;
  // No call of malloc was seen, and a blind spot may be why.
  bool misses_malloc() const;
  std::optional<std::string_view> fact(std::string_view key) const;
  Stack frames(const Site& site) const { return stacks.frames(site.stack); }
};

}  // namespace nmt::analysis
