#include "stack/memo.h"

#include <algorithm>
#include <bit>

#include "base/tables.h"

namespace nmt::stack {
namespace {

constexpr std::size_t kSmallestMemo = std::size_t{4} << 10;
constexpr std::size_t kLargestMemo = std::size_t{1} << 20;
constexpr std::size_t kBytesPerBucket = 64;

}  // namespace

bool Memo::start() noexcept { return restart(kSmallestMemo); }

bool Memo::restart(std::size_t size) noexcept {
  if (size != size_) {
    void* const memory = tables::allocate(size);
    if (memory == nullptr) return size_ != 0 && restart(size_);
    tables::release(buckets_, size_);
    buckets_ = static_cast<const List**>(memory);
    size_ = size;
  }
  const std::size_t buckets = size / kBytesPerBucket;
  std::fill_n(buckets_, buckets, nullptr);
  shift_ = 64 - std::countr_zero(buckets);
  used_ = buckets * sizeof(void*);
  return true;
}

void Memo::refresh() noexcept {
  if (shared::load(stale_) != 0 && shared::exchange(stale_, 0) != 0) restart(size_);
}

void Memo::remember(Key key, std::span<const Reads::Check> checks, Answer answer) noexcept {
  const auto fits = [&] { return used_ + sizeof(List) + checks.size_bytes() + sizeof(Reads::Check) <= size_; };
  if (!fits()) restart(std::min(size_ * 2, kLargestMemo));
  if (!fits() || shared::load(stale_) != 0) return;
  const std::uintptr_t never_the_return_address = ~key.word & std::uintptr_t{1} << 40;

  // Follow the lists that this walk shares, to where it leaves them.
  while (const List* list = list_for(key)) {
    const Reads::Check* known = list->checks();
    for (; !checks.empty() && *known == checks.front(); ++known) checks = checks.subspan(1);
    if (checks.empty() || static_cast<std::uint16_t>(*known ^ checks.front()) != 0) return;
    key = {reinterpret_cast<std::uintptr_t>(known), checks.front() >> 16};
    checks = checks.subspan(1);
  }

  const List*& bucket = bucket_of(key);
  auto* const list = new (reinterpret_cast<std::byte*>(buckets_) + used_) List{key, bucket};
  Reads::Check* const end = std::ranges::copy(checks, reinterpret_cast<Reads::Check*>(list + 1)).out;
  *end = (never_the_return_address | answer) << 16 | 1;
  used_ += sizeof(List) + checks.size_bytes() + sizeof(Reads::Check);
  bucket = list;
}

}  // namespace nmt::stack
