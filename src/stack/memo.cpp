#include "stack/memo.h"

#include <algorithm>

#include "base/sizes.h"
#include "base/tables.h"

namespace nmt::stack {
namespace {

constexpr std::size_t kSmallestMemo = std::size_t{8} << 10;
constexpr std::size_t kLargeMemo = std::size_t{2} << 20;
constexpr std::size_t kLargestMemo = std::size_t{8} << 20;
constexpr std::uint32_t kMostLargestMemos = 4;

constinit std::uint32_t g_largest_memos = 0;

// A compiler's one thread gains from the largest size. A server's hundred threads would pay too much for it.
std::size_t size_after(std::size_t size) noexcept {
  if (size < kLargeMemo) return size * 4;
  const bool may_grow = size < kLargestMemo && shared::load(g_largest_memos) < kMostLargestMemos;
  return may_grow && shared::add(g_largest_memos, 1) < kMostLargestMemos ? kLargestMemo : size;
}

std::uint16_t slot_of(Reads::Check check) noexcept { return static_cast<std::uint16_t>(check); }
std::uintptr_t word_of(Reads::Check check) noexcept { return check >> 16; }

}  // namespace

bool Memo::start() noexcept { return restart(kSmallestMemo); }

bool Memo::restart(std::size_t size) noexcept {
  const std::size_t entries = size / 4 / sizeof(List);
  if (size != size_) {
    void* const memory = tables::allocate(size);
    if (memory == nullptr) return size_ != 0 && restart(size_);
    if (size == kLargestMemo) tables::prefer_huge_pages(memory, size);
    tables::release(memory_, size_);
    memory_ = static_cast<std::byte*>(memory);
    size_ = static_cast<std::uint32_t>(size);
  } else {
    std::fill_n(&entry_at(0), entries, List{});
  }
  starts_ = {};
  previous_ = size >= kLargeMemo ? &entry_at(0) : nullptr;
  table_mask_ = (entries - 1) * sizeof(List);
  used_ = static_cast<std::uint32_t>(entries * sizeof(List));
  lists_left_ = static_cast<std::uint32_t>(entries / 2);
  return true;
}

void Memo::refresh() noexcept {
  if (shared::load(stale_) != 0 && shared::exchange(stale_, 0) != 0) restart(size_);
}

void Memo::remember(Words frame, std::uintptr_t place_mask, Context context, std::span<const Reads::Check> checks,
                    Answer answer) noexcept {
  Key key{reinterpret_cast<std::uintptr_t>(frame) & place_mask, first_word(frame, context)};
  const auto bytes = [&] {
    return static_cast<std::uint16_t>(round_up(checks.size(), Group::kSize) / Group::kSize * sizeof(Group));
  };
  if (lists_left_ == 0 || used_ + bytes() > size_) restart(size_after(size_));
  if (used_ + bytes() > size_ || shared::load(stale_) != 0 || key.word == 0) return;
  const Reads::Check always = frame[1] << 16 | 1;
  if (Start& start = start_of(frame); start.word == 0)
    start = {key.word, checks.empty() && key.place == 0 ? answer : 0,
             slot_of(checks.empty() ? always : checks.front())};

  // Follow the lists that this walk shares, to where it leaves them.
  std::size_t hash = hash_of(key, spread_of(frame, key));
  for (const List* list = nullptr; (list = find_list(key, hash)) != nullptr; hash = hash_of(key, 0)) {
    for (std::size_t index = 0;; ++index) {
      if (index == checks.size() || index / Group::kSize * sizeof(Group) == list->bytes) return;
      const Group& group = at<Group>(list->groups)[index / Group::kSize];
      if (group.slots[index % Group::kSize] != slot_of(checks[index])) return;
      if (const std::uintptr_t& expected = group.words[index % Group::kSize]; expected != word_of(checks[index])) {
        key = branch_key(expected, word_of(checks[index]));
        checks = checks.subspan(index + 1);
        break;
      }
    }
  }

  auto* const groups = at<Group>(used_);
  for (std::size_t index = 0; index < round_up(checks.size(), Group::kSize); ++index) {
    const Reads::Check check = index < checks.size() ? checks[index] : always;
    groups[index / Group::kSize].slots[index % Group::kSize] = slot_of(check);
    groups[index / Group::kSize].words[index % Group::kSize] = word_of(check);
  }
  while (entry_at(hash).key.word != 0) hash += sizeof(List);
  entry_at(hash) = {key, used_, answer, bytes()};
  if (previous_ != nullptr) follow_previous_with(entry_at(hash));
  used_ += bytes();
  --lists_left_;
}

}  // namespace nmt::stack
