#include "process/mappings.h"

#include "base/kernel_text.h"
#include "process/error.h"

namespace nmt::process {
namespace {

// "55d0c0a00000-55d0c0a21000 rw-p 00000000 08:01 1234    /usr/bin/x"
Mapping parse_heading(std::string_view line) {
  Mapping mapping;
  mapping.range.start = leading_number(take_until(line, '-'), 16).value_or(0);
  mapping.range.end = leading_number(take_until(line, ' '), 16).value_or(0);
  const std::string_view access = take_until(line, ' ');
  mapping.readable = access.starts_with('r');
  mapping.writable = access.contains('w');
  mapping.shared = access.ends_with('s');
  for (int skipped = 0; skipped < 2; ++skipped) take_until(line, ' ');
  mapping.inode = leading_number(take_until(line, ' ')).value_or(0);
  mapping.path = line.substr(std::min(line.find_first_not_of(' '), line.size()));
  return mapping;
}

void add_figure(std::string_view line, Mapping& mapping) {
  const std::string_view key = take_until(line, ':');
  const auto bytes = [&] { return leading_number(line).value_or(0) * 1024; };
  if (key == "Rss") mapping.resident = bytes();
  if (key == "Shared_Clean" || key == "Shared_Dirty") mapping.resident_elsewhere_too += bytes();
  if (key == "Anonymous") mapping.anonymous = bytes();
  if (key == "Swap") mapping.swapped = bytes();
}

std::vector<Mapping> parse_mappings(std::string_view text) {
  std::vector<Mapping> mappings;
  while (!text.empty()) {
    const std::string_view line = take_until(text, '\n');
    if (line.empty()) continue;
    if (line.front() < 'A' || line.front() > 'Z') {
      mappings.push_back(parse_heading(line));
    } else if (!mappings.empty()) {
      add_figure(line, mappings.back());
    }
  }
  return mappings;
}

}  // namespace

std::vector<pid_t> list_threads(pid_t pid) {
  std::vector<pid_t> threads;
  for (const std::string& name : list_directory(fmt::format("/proc/{}/task", pid))) {
    if (const auto id = leading_number(name)) threads.push_back(static_cast<pid_t>(*id));
  }
  std::ranges::sort(threads, {}, [&](pid_t id) { return id == pid ? 0 : id; });
  return threads;
}

bool maps_file(pid_t pid, const std::string& path) {
  const std::optional<FileId> file = file_id(path);
  const std::string text = try_read_file(fmt::format("/proc/{}/maps", pid)).value_or("");
  return std::ranges::any_of(parse_mappings(text), [&](const Mapping& mapping) { return mapping.shares(file); });
}

AddressSpace::AddressSpace(pid_t pid) {
  for (const pid_t thread : list_threads(pid)) {
    const std::optional<std::string> text = try_read_file(fmt::format("/proc/{}/task/{}/smaps", pid, thread));
    if (!text && errno == EACCES) fail_with_errno("cannot read the mappings of process {}", pid);
    mappings_ = parse_mappings(text.value_or(""));
    if (mappings_.empty()) continue;
    thread_ = thread;
    page_map_.emplace(thread);
    return;
  }
  fail("process {} has ended", pid);
}

RangeSet AddressSpace::pages(Range range, PageMap::Pages wanted) const {
  std::optional<RangeSet> found = page_map_ ? page_map_->find(range, wanted) : std::nullopt;
  if (!found) fail("cannot read /proc/{}/pagemap; has the process just ended?", thread_);
  return std::move(*found);
}

RangeSet AddressSpace::resident(const Mapping& mapping) const {
  if (mapping.resident == 0) return {};
  if (mapping.resident == mapping.range.size()) return RangeSet{{mapping.range}};
  // A page that was only read is the kernel's one page of zeros: present, but not counted.
  const bool shares_nothing = mapping.inode == 0 && mapping.resident_elsewhere_too == 0;
  return pages(mapping.range, shares_nothing ? PageMap::Pages::exclusive : PageMap::Pages::present);
}

RangeSet AddressSpace::written() const {
  std::vector<Range> all;
  for (const Mapping& mapping : mappings_) {
    const std::uint64_t changed = mapping.shared && mapping.writable ? mapping.resident : mapping.anonymous;
    // A forked child has no page of shared memory mapped until it looks, so small ones are read whole.
    constexpr std::uint64_t kSmallSharedMemory = 4 << 20;
    const bool may_be_inherited = mapping.shared && mapping.writable && mapping.path.starts_with("/dev/zero") &&
                                  mapping.range.size() <= kSmallSharedMemory;
    if (changed == mapping.range.size() || may_be_inherited) {
      all.push_back(mapping.range);
    } else if (changed + mapping.swapped != 0) {
      const RangeSet found = pages(mapping.range, mapping.shared ? PageMap::Pages::stored : PageMap::Pages::changed);
      all.append_range(found.ranges());
    }
  }
  return RangeSet{std::move(all)};
}

RangeSet AddressSpace::ranges_of_file(std::string_view name) const {
  std::vector<Range> ranges;
  for (const Mapping& mapping : mappings_) {
    if (base_name(mapping.path).starts_with(name)) ranges.push_back(mapping.range);
  }
  return RangeSet{std::move(ranges)};
}

}  // namespace nmt::process
