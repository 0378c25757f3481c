// The record: a file that the host keeps mapped and current, and that the command reads.
//
//   0        sizeof(Header)                        used_bytes            capacity
//   | Header | chunk | chunk | ...                 | not backed, sparse  |
//              | Chunk | object | object | ... |
//
// Chunks are only ever appended, and each holds objects of one kind. Objects refer to each other by offset, so the
// first `used_bytes` of the file are a whole record, anywhere. The host can die between any two stores: an object
// starts as zeros, and the field marked "published last" makes it count.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "record/category.h"

namespace nmt::record {

inline constexpr std::array<char, 8> kMagic{'n', 'm', 't', '-', 'r', 'e', 'c', '\n'};
inline constexpr std::uint32_t kVersion = 1;
inline constexpr std::size_t kMaxRecordBytes = std::size_t{512} << 20;
inline constexpr std::size_t kMaxFrames = 512;

// The offset of a T in the record. Zero is none.
template <class T>
struct Ref {
  std::uint32_t offset;
  explicit operator bool() const { return offset != 0; }
  bool operator==(const Ref&) const = default;
};

enum class Kind : std::uint32_t {
  text = 1,
  module,
  label,
  node,
  site,
  series,
  ledger,
  cells,
  region,
  span,
  fact,
  fault,
  name
};

struct Chunk {
  Kind kind;
  std::uint32_t bytes;  // with this header
  std::uint32_t taken;  // with this header; racing threads can push it past `bytes`
  std::array<std::uint32_t, 13> unused;
};
static_assert(sizeof(Chunk) == 64, "sites must stay aligned to their size");

// Bytes from the host: not terminated, and not necessarily UTF-8.
struct Text {
  Ref<char> start;
  std::uint32_t size;
};

// ---- Stacks ----

// A module's position among all modules, from 1. A library that is loaded again keeps its id.
enum class ModuleId : std::uint16_t { none = 0, label = 0xfffe, cut = 0xffff };

struct Module {
  static constexpr Kind kKind = Kind::module;
  Text path;           // absolute, in the host's mount namespace
  std::uint64_t bias;  // of the latest load: address = bias + the ELF file's virtual address
  std::array<std::uint8_t, 32> build_id;
  std::uint64_t file_bytes;  // with file_mtime, the identity of a file that has no build id
  std::int64_t file_mtime;
  std::uint8_t build_id_size;
  std::uint8_t is_program;
  ModuleId id;  // published last
};

// A frame that a language runtime named, such as a Java method at a line.
struct Label {
  static constexpr Kind kKind = Kind::label;
  Text function;
  Text file;
  std::uint32_t line;
};

// | module: 16 | value: 48 |
// The value is a return address as the module's ELF file counts addresses (subtract 1 for the call), an absolute
// address for ModuleId::none (generated code), or a Ref<Label>. ModuleId::cut stands for the frames that were not
// kept, and a value of 0 in a real module for the module as a whole: all that summary level keeps.
enum class Frame : std::uint64_t {};
constexpr Frame make_frame(ModuleId module, std::uint64_t value) {
  return Frame{static_cast<std::uint64_t>(module) << 48 | value};
}
constexpr ModuleId module_of(Frame frame) { return static_cast<ModuleId>(static_cast<std::uint64_t>(frame) >> 48); }
constexpr std::uint64_t value_of(Frame frame) { return static_cast<std::uint64_t>(frame) << 16 >> 16; }

// What the command found out about a return address, kept so that a record reads right without its binaries. An
// address has one for each function at it, in a row: inlined ones first.
struct Name {
  static constexpr Kind kKind = Kind::name;
  Frame frame;
  Label label;
};

// A site's offset over its size: 23 bits, to fit a block header.
enum class SiteId : std::uint32_t { none = 0 };

// All stacks share one tree, outermost frames nearest the root. A stack is its innermost node, so identity is exact.
struct Node {
  static constexpr Kind kKind = Kind::node;
  Frame frame;
  Ref<Node> caller;  // always at a lower offset; none for an outermost frame
  // The host's index: a node's callees form a binary tree, ordered by the bits of a hash of the frame.
  Ref<Node> first_callee;
  std::array<Ref<Node>, 2> siblings;
  SiteId first_site;
};
static_assert(sizeof(Node) == 32);

// ---- Counters ----

// Updated by one 16-byte store, so a kill never parts a count from its bytes.
struct alignas(16) Tally {
  std::uint64_t count;
  std::uint64_t bytes;
};

// For mappings, `count` counts the calls that made them and `bytes` what was committed; Regions say what is live.
struct Totals {
  Tally allocated;
  Tally freed;
  std::int64_t live_bytes() const { return static_cast<std::int64_t>(allocated.bytes - freed.bytes); }
  std::int64_t live_count() const { return static_cast<std::int64_t>(allocated.count - freed.count); }
};

enum class Source : std::uint8_t { none, malloc, mapping, thread_stack };

inline constexpr std::size_t kBuckets = 48;

// The least that a site held at the samples of each bucket of the Timeline: its floor.
struct Series {
  static constexpr Kind kKind = Kind::series;
  std::array<std::uint64_t, kBuckets> floor;
  // Floors hide what came and went within a bucket. These tell the next tooth of a sawtooth from a new leak.
  std::uint64_t highest;       // at any sample
  std::uint64_t deepest_fall;  // from the highest until then
};

// One stack, in one category, for one source of memory. Its true totals also need the threads' cells: see totals.h.
struct Site {
  static constexpr Kind kKind = Kind::site;
  Totals totals;
  Ref<Node> stack;  // none when no stack was kept
  SiteId next_of_stack;
  std::uint16_t version;  // odd while a thread moves its cell into `totals`
  Category category;
  Source source;  // published last

  // History. A site that has held the same since it first held anything has no series: see history.h.
  std::uint32_t has_series : 1;
  std::uint32_t series_or_since : 31;  // a Ref<Series>, or the number of the first sample that saw `sampled_bytes`
  std::uint64_t sampled_bytes;
  std::uint64_t bytes_at_peak;  // when the total was Header::peak_snapshot_bytes
};
static_assert(sizeof(Site) == 64 && kMaxRecordBytes / sizeof(Site) <= std::size_t{1} << 23);

constexpr Ref<Site> ref_of(SiteId id) {
  return {static_cast<std::uint32_t>(static_cast<std::size_t>(id) * sizeof(Site))};
}
constexpr SiteId id_of(Ref<Site> site) { return static_cast<SiteId>(site.offset / sizeof(Site)); }

// What one thread has counted for one site and not yet moved there.
struct Cell {
  static constexpr Kind kKind = Kind::cells;
  Totals totals;
  SiteId site;  // published last
  Category category;
};
static_assert(sizeof(Cell) == 48);

// A power of two of cells; a site can be only at its id modulo `count`.
struct alignas(8) CellTable {
  Ref<Cell> cells;
  std::uint32_t count;
};

// One thread's net allocation in one category since it last told the shared Account.
struct Drift {
  std::int64_t bytes;
  std::int64_t highest;
  std::int64_t window;  // |bytes| may reach this without asking
  std::int64_t wanted;  // the window that it gets where there is room; grows with use
};

// Written by one thread at a time, and handed on when that thread ends.
struct alignas(64) Ledger {
  static constexpr Kind kKind = Kind::ledger;
  std::array<Drift, kMaxCategories> drift;
  // While `moving` names a site, `moved_totals` are its totals with this ledger's cell already in them.
  Totals moved_totals;
  CellTable table;
  SiteId moving;
};

// The shared, approximate side of a category, for ceilings and peaks. Exact figures are sums over sites.
struct Account {
  Ceiling ceiling;
  std::int64_t settled;  // held, but for the threads' drift
  std::int64_t claimed;  // that and the threads' windows; only for the host
  std::int64_t peak;
  std::uint64_t refusals;
};

struct CategoryEntry {
  std::array<char, kMaxCategoryName + 1> name;
  Account account;
  Ref<Series> history;
};

// ---- Address space ----

// A run of pages that the host mapped, with one site and one state.
struct Region {
  static constexpr Kind kKind = Kind::region;
  enum Flags : std::uint32_t {
    kFile = 1,            // backed by a file
    kShared = 2,          // MAP_SHARED
    kMemoryFile = 4,      // that file lives in memory: memfd or tmpfs
    kClassSpace = 8,      // a JVM's compressed class space, a part of metaspace
    kAlias = 16,          // another view of memory that is counted elsewhere: neither reserved nor committed
    kEnded = 32,          // a stack whose thread has ended and is not joined yet
    kDetached = 64,       // a stack that is released as its thread ends
    kContinuation = 128,  // one mapping with the region just below it, so it adds nothing to a count of mappings
  };
  std::uint64_t start;
  std::uint64_t end;
  std::uint64_t committed;  // nothing or everything; for a thread stack, what was resident when last measured
  std::uint32_t flags;
  SiteId site;  // published last; none in an unused entry
};

// Address space that is ours and not the host's.
struct Span {
  static constexpr Kind kKind = Kind::span;
  enum class Use : std::uint32_t { none, blocks, tables };
  std::uint64_t start;
  std::uint64_t end;
  Use use;  // published last. `blocks` is jemalloc's, its metadata included; `tables` is the tracker's
};

// ---- What the host has to say ----

// Something known about the host. A later fact replaces an earlier one with the same key, but for kBlindSpot.
struct Fact {
  static constexpr Kind kKind = Kind::fact;
  static constexpr std::string_view kBlindSpot = "blind_spot";
  Text key;
  Text value;
  std::uint32_t ready;  // published last
};

enum class FaultKind : std::uint32_t { none, overflow, underflow, double_free, invalid_free, write_after_free, limit };
inline constexpr std::array<std::string_view, 7> kFaultNames{
    "", "overflow", "underflow", "double-free", "invalid-free", "write-after-free", "limit"};

struct Fault {
  static constexpr Kind kKind = Kind::fault;
  std::uint64_t address;
  std::uint64_t size;   // of the block, or of the refused request
  std::int64_t offset;  // of the first damaged byte, from the start of the block
  Text summary;         // the report's first line, after "nmt: KIND: "
  SiteId allocated_by;
  Ref<Node> found_by;
  Ref<Node> freed_by;
  FaultKind kind;  // published last
};

// ---- The header ----

enum class Level : std::uint32_t { detail, summary };

// The host sets `exited` and `replaced`; `nmt run` sets `exited` or `signalled`, with the code, once it has waited.
// A record that says `running` while nothing holds its file lock is that of a killed process.
// `snapshot` marks a copy that was made while the process ran.
enum class State : std::uint32_t { running, exited, signalled, replaced, snapshot };

struct Process {
  std::int32_t pid;  // in its own pid namespace
  std::int32_t parent_pid;
  std::int32_t supervisor_pid;  // the `nmt run` above it, or 0
  State state;
  std::int32_t status;  // exit code or signal number, or -1 when unknown
  Level level;
  std::int64_t started_unix_ms;
  std::int64_t started_monotonic_ms;  // CLOCK_MONOTONIC; all other times count from here
  std::uint64_t start_ticks;          // field 22 of /proc/PID/stat: with the pid, names the process
  std::int64_t observed_ms;           // when the command saw it end or took the snapshot, or 0
  std::uint32_t ended_untracked;      // the command saw it end, and the host had seen an exec or no exit
  Text command;                       // arguments, each ended by NUL
};

// Samples are numbered from 1. Bucket i runs from its own first sample up to that of bucket i + 1. Buckets merge as
// they age, so their widths grow with their distance from now.
struct Bucket {
  std::int64_t start_ms;
  std::uint32_t first_sample;
  std::uint32_t slot;  // its index in every Series
};

struct Timeline {
  std::uint32_t version;  // odd while a sample is being taken
  std::uint32_t samples;
  std::uint32_t bucket_count;
  std::int64_t last_sample_ms;
  std::array<Bucket, kBuckets> buckets;  // oldest first
};

// What did not fit into the record. Anything but zero is a blind spot.
struct Losses {
  std::uint64_t stacks;   // look-ups that ended at a site without a stack
  std::uint64_t regions;  // mappings that are counted at their site, but not listed
  std::uint64_t spans;
  std::uint64_t series;
  std::uint64_t faults;
};

struct alignas(64) Header {
  std::array<char, 8> magic;  // published last
  std::uint32_t version;
  std::uint32_t capacity;
  // Raised by whoever changes a ceiling from outside, after the change. Every allocation reads it.
  std::uint32_t control_epoch;
  Process process;

  alignas(64) std::uint32_t used_bytes;
  std::uint32_t saved_from_bytes;  // in a file that the command wrote: used_bytes before it added names
  std::uint32_t category_count;
  Ref<Node> first_outermost;
  Losses losses;
  std::uint64_t table_bytes;  // the tracker's private tables, outside the record
  std::int64_t peak_snapshot_bytes;
  std::int64_t peak_snapshot_ms;
  Timeline timeline;

  alignas(64) Account total;
  std::array<CategoryEntry, kMaxCategories> categories;
};

}  // namespace nmt::record
