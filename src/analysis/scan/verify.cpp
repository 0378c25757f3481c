#include "analysis/scan/verify.h"

#include <fmt/core.h>

#include <bit>
#include <map>

#include "base/system.h"

namespace nmt::analysis {
namespace {

// Blocks that their sites count, and that have no header.
using MissingBlocks = std::map<record::SiteId, Amount>;

std::int64_t count_of(const MissingBlocks& missing) {
  std::int64_t count = 0;
  for (const auto& [site, amount] : missing) count += amount.count;
  return count;
}

class GuardCheck {
 public:
  explicit GuardCheck(Verification& result) : result_(result), profile_(result.profile) {
    if (!profile_.sites.empty()) found_.resize(static_cast<std::size_t>(profile_.sites.back().id) + 1);
  }

  void begin(const FoundBlock& block) {
    ++result_.checked_count;
    const auto site = static_cast<std::size_t>(block.header.site());
    if (site < found_.size()) found_[site] += block.amount();
  }
  void words(process::Words /*payload*/) {}

  void end(const FoundBlock& block, const std::byte* step) {
    if (!block.header.is_live(block.payload)) return;
    const std::size_t size = block.header.size();
    const auto damage = record::guard_damage(block.header, block.payload, step + size % 16);
    if (!damage) return;
    const Site* const site = profile_.find(block.header.site());
    if (site == nullptr || ++result_.damaged_count > Verification::kMostListed) return;
    const auto seal = std::bit_cast<std::array<std::byte, 8>>(block.header.seal);
    const std::span bytes =
        damage->offset < 0 ? std::span{seal}.last(-damage->offset) : std::span{step + damage->offset % 16, step + 16};
    const auto* const first = reinterpret_cast<const std::uint8_t*>(bytes.data());
    result_.damaged.push_back(
        {damage->kind, site, size, block.payload, 1, damage->offset, {first, first + bytes.size()}});
  }

  MissingBlocks missing() const {
    MissingBlocks missing;
    for (const Site& site : profile_.sites) {
      const Amount found = found_[static_cast<std::size_t>(site.id)];
      if (site.source != record::Source::malloc || found.count >= site.count) continue;
      missing[site.id] = {std::max<std::int64_t>(site.bytes - found.bytes, 0), site.count - found.count};
    }
    return missing;
  }

 private:
  Verification& result_;
  const Profile& profile_;
  std::vector<Amount> found_;  // by site id
};

struct Look {
  MissingBlocks missing;
  // Each may have stopped between counting a block and stamping it, which makes that one block look missing.
  std::int64_t threads_in_allocator;
};

// Replaces all of `result` but the time.
Look look_once(const Profile& running, const Progress& progress, Verification& result) {
  PausedHost host{running, progress};
  result = {.profile = std::move(host.profile), .paused = result.paused};
  const process::RangeSet pages = host.written.within(host.heap.ranges());
  GuardCheck check{result};
  host.expect(pages.size());
  host.heap.walk(host.memory, pages, check);
  result.paused += host.pause.resume();
  const process::RangeSet allocator = host.space.ranges_of_file(kLibraryName);
  return {check.missing(), std::ranges::count_if(host.pause.threads(), [&](const process::StoppedThread& thread) {
            return allocator.find(thread.instruction) != nullptr;
          })};
}

}  // namespace

Verification verify_blocks(const Profile& running, const Progress& progress) {
  constexpr int kMostLooks = 4;
  Verification result;
  auto [missing, fewest_in_allocator] = look_once(running, progress, result);
  // A signal handler can hide that a thread is in the allocator, so only what is missing at every look is destroyed.
  for (int look = 1; look < kMostLooks && !missing.empty(); ++look) {
    sys::sleep_microseconds(2000L << look);
    Look again = look_once(running, progress, result);
    std::erase_if(again.missing, [&before = missing](const auto& entry) { return !before.contains(entry.first); });
    for (auto& [site, amount] : again.missing) amount = std::ranges::min(missing[site], amount, {}, &Amount::count);
    missing = std::move(again.missing);
    fewest_in_allocator = std::min(fewest_in_allocator, again.threads_in_allocator);
  }
  if (missing.empty()) return result;
  if (count_of(missing) <= fewest_in_allocator) {
    result.profile.add_blind_spot(
        fmt::format("{} of the blocks went unchecked: threads were in the middle of malloc or free at every look",
                    count_of(missing)));
    return result;
  }
  for (const auto& [site, amount] : missing) {
    const auto mean_size = static_cast<std::uint64_t>(amount.bytes / amount.count);
    result.damaged.push_back(
        {record::FaultKind::underflow, result.profile.find(site), mean_size, std::nullopt, amount.count});
    result.damaged_count += amount.count;
  }
  return result;
}

}  // namespace nmt::analysis
