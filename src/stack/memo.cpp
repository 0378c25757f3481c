#include "stack/memo.h"

#include <algorithm>
#include <bit>

#include "base/sizes.h"
#include "base/tables.h"

namespace nmt::stack {
namespace {

constexpr std::size_t kSmallestMemo = std::size_t{4} << 10;
constexpr std::size_t kLargestMemo = std::size_t{1} << 20;
constexpr std::size_t kBytesPerBucket = 128;

}  // namespace

bool Memo::start() noexcept { return restart(kSmallestMemo); }

bool Memo::restart(std::size_t size) noexcept {
  if (size != size_) {
    void* const memory = tables::allocate(size);
    if (memory == nullptr) return size_ != 0 && restart(size_);
    tables::release(buckets_, size_);
    buckets_ = static_cast<Link*>(memory);
    size_ = size;
  }
  const std::size_t buckets = size / kBytesPerBucket;
  std::fill_n(buckets_, buckets, Link{});
  starts_ = {};
  shift_ = 64 - std::countr_zero(buckets);
  used_ = buckets * sizeof(Link);
  return true;
}

void Memo::refresh() noexcept {
  if (shared::load(stale_) != 0 && shared::exchange(stale_, 0) != 0) restart(size_);
}

void Memo::remember(const Caller& caller, Key key, std::span<const Reads::Check> checks, Answer answer) noexcept {
  static_assert(kLargestMemo / kPlaceUnit <= UINT16_MAX + 1);
  const auto list_size = [&] {
    return round_up(sizeof(List) + round_up(checks.size(), kGroup) * sizeof(Reads::Check), kPlaceUnit);
  };
  if (used_ + list_size() > size_) restart(std::min(size_ * 2, kLargestMemo));
  if (used_ + list_size() > size_ || shared::load(stale_) != 0) return;
  const Reads::Check passes = caller.pc() << 16 | 1;
  if (Start& start = starts_[start_index(caller)]; start.word == 0) {
    start = {key.word, checks.empty() && key.place == 0 ? answer : 0,
             static_cast<std::uint16_t>(checks.empty() ? passes : checks.front())};
  }

  // Follow the lists that this walk shares, to where it leaves them.
  std::uintptr_t spread = spread_of(caller, key);
  for (const Link* link = nullptr; (link = link_for(key, spread))->is_set(); spread = 0) {
    const std::span known{list_of(*link).checks(), link->length};
    const auto [theirs, ours] = std::ranges::mismatch(known, checks);
    if (theirs == known.end() || ours == checks.end() || static_cast<std::uint16_t>(*theirs ^ *ours) != 0) return;
    key = {reinterpret_cast<std::uintptr_t>(&*theirs), *ours >> 16};
    checks = {ours + 1, checks.end()};
  }

  Link& bucket = bucket_of(key, spread);
  auto* const list = new (reinterpret_cast<std::byte*>(buckets_) + used_) List{key, bucket};
  const std::size_t length = round_up(checks.size(), kGroup);
  auto* const first = reinterpret_cast<Reads::Check*>(list + 1);
  std::fill(std::ranges::copy(checks, first).out, first + length, passes);
  bucket = {answer, static_cast<std::uint16_t>(used_ / kPlaceUnit), static_cast<std::uint16_t>(length)};
  used_ += list_size();
}

}  // namespace nmt::stack
