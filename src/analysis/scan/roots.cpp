#include "analysis/scan/roots.h"

#include <set>

#include "base/sizes.h"
#include "base/system.h"
#include "process/identity.h"

namespace nmt::analysis {
namespace {

using process::Range;
using process::RangeSet;
using process::StoppedThread;

constexpr std::uint64_t kRedZone = 128;
constexpr std::uint64_t kDescriptorBytes = 2304;  // glibc's struct pthread
constexpr std::uint64_t kDescriptorAlignment = 64;

// A stack that glibc made. Its top holds the thread's TLS and then its descriptor.
struct ThreadStack {
  Range range;
  std::uint64_t descriptor;
  std::uint64_t tls_table;
};

// The x86-64 ABI starts a descriptor with its own address, and glibc repeats that after the TLS table's. Further in, at
// a place that differs between versions, are the stack's start and size.
std::optional<ThreadStack> stack_described_at(std::uint64_t address, process::Words words) {
  if (words[0] != address || words[2] != address) return std::nullopt;
  for (std::size_t i = 3; i + 1 < std::min(words.size(), kDescriptorBytes / 8); ++i) {
    const Range range{words[i], words[i] + words[i + 1]};
    if (range.start != 0 && range.start < address && range.start % sys::page_size() == 0 &&
        range.end == round_up(address + 1, sys::page_size())) {
      return ThreadStack{range, address, words[1]};
    }
  }
  return std::nullopt;
}

class RootFinder {
 public:
  explicit RootFinder(PausedHost& host) : host_(host), tables_(spans_of(host.profile, record::Span::Use::tables)) {}

  Roots find(const std::optional<ExitCall>& exit_call) {
    const RangeSet outside =
        host_.written.without(host_.heap.ranges()).without(tables_).without(record_ranges(host_.profile, host_.space));
    find_stacks(outside);
    std::set<std::uint64_t> descriptors;
    for (const StoppedThread& thread : host_.pause.threads()) {
      descriptors.insert(thread.thread_pointer);
      if (exit_call && exit_call->thread == thread.id) {
        add_values(std::array{thread.thread_pointer, exit_call->stack_pointer});
        drop_stack_below(exit_call->stack_pointer);
      } else {
        add_thread(thread);
      }
    }
    // In a forked child the parent's other threads are gone through no fault of the program's.
    const bool is_forked = host_.profile.live_pid.transform(process::is_fork_without_exec).value_or(false);
    for (const ThreadStack& stack : stacks_) {
      if (!is_forked && !descriptors.contains(stack.descriptor)) drop_ended(stack);
    }
    roots_.memory = outside.without(RangeSet{std::move(dead_)});
    return std::move(roots_);
  }

 private:
  void add_values(process::Words values) { roots_.values.append_range(values); }

  // libc maps stacks itself, so they are in none of the mappings that the record lists as the program's.
  void find_stacks(const RangeSet& outside) {
    std::vector<Range> others;
    for (const record::Region& region : host_.profile.regions) {
      const Site* const site = host_.profile.find(region.site);
      if (site != nullptr && site->source == record::Source::mapping) others.push_back({region.start, region.end});
      if ((region.flags & record::Region::kEnded) != 0) unjoined_.insert(region.end);
    }
    for (const process::Mapping& mapping : host_.space.mappings()) {
      if (mapping.inode != 0) others.push_back(mapping.range);
      if (mapping.path == "[stack]") main_stack_ = mapping.range;
    }
    host_.memory.for_each_piece(outside.without(RangeSet{std::move(others)}), [&](auto start, process::Words words) {
      for (std::size_t i = 0; i + 2 < words.size(); i += kDescriptorAlignment / 8) {
        if (const auto stack = stack_described_at(start + i * 8, words.subspan(i))) stacks_.push_back(*stack);
      }
    });
  }

  void add_thread(const StoppedThread& thread) {
    constexpr std::uint64_t kAllocatorFrames = 1024;
    constexpr std::uint64_t kSideStackFrames = 64 << 10;
    const std::uint64_t top = round_down(thread.stack_pointer, 8);
    add_values(thread.registers);
    drop_stack_below(top - kRedZone);
    if (const Range* const side_stack = tables_.find(top)) {
      add_values(host_.memory.read(side_stack->within({top, top + kSideStackFrames})));
    }
    if (!thread.in_system_call) {
      // In the middle of malloc or free, a block may be known only by the address of its header.
      const auto add_payloads = [&](process::Words headers) {
        for (const std::uint64_t header : headers) {
          if (is_header(header)) roots_.values.push_back(header + sizeof(record::BlockHeader));
        }
      };
      const process::Words frames = host_.memory.read({top, top + kAllocatorFrames});
      add_payloads(std::vector(frames.begin(), frames.end()));
      add_payloads(thread.registers);
    }
    add_start_argument(thread);
  }

  bool is_header(std::uint64_t address) {
    return address % 16 == 0 && host_.heap.ranges().find(address) != nullptr &&
           host_.written.find(address) != nullptr &&
           host_.heap.is_header(address, host_.memory.read({address, address + 16}).data());
  }

  // Until a thread runs, only the tracker has its argument: after the routine, in what libc was given as the argument.
  void add_start_argument(const StoppedThread& thread) {
    const process::Words descriptor =
        host_.memory.read({thread.thread_pointer, thread.thread_pointer + kDescriptorBytes});
    for (const std::uint64_t word : std::vector(descriptor.begin(), descriptor.end())) {
      if (tables_.find(word) != nullptr) add_values(host_.memory.read({word + 8, word + 16}));
    }
  }

  // A thread that is on some other stack, a signal's or a coroutine's, keeps all of its own.
  void drop_stack_below(std::uint64_t address) {
    if (main_stack_.contains(address)) dead_.push_back({main_stack_.start, address});
    const auto stack = std::ranges::upper_bound(stacks_, address, {}, &ThreadStack::descriptor);
    if (stack != stacks_.end() && stack->range.contains(address)) dead_.push_back({stack->range.start, address});
  }

  // The descriptor of a thread that has not been joined holds its result.
  void drop_ended(const ThreadStack& stack) {
    dead_.push_back({stack.range.start, unjoined_.contains(stack.range.end) ? stack.descriptor : stack.range.end});
    roots_.idle_tls_tables.push_back(stack.tls_table);
  }

  PausedHost& host_;
  RangeSet tables_;
  Range main_stack_;
  std::vector<ThreadStack> stacks_;   // by address
  std::set<std::uint64_t> unjoined_;  // the ends of their stacks
  std::vector<Range> dead_;
  Roots roots_;
};

}  // namespace

Roots find_roots(PausedHost& host, const std::optional<ExitCall>& exit_call) {
  return RootFinder{host}.find(exit_call);
}

}  // namespace nmt::analysis
