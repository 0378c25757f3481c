#include "track/quarantine.h"

#include "base/lock.h"
#include "base/residence.h"
#include "base/sizes.h"
#include "base/tables.h"
#include "track/damage.h"
#include "track/gate.h"
#include "track/origin.h"

namespace nmt::track {
namespace {

// As a pointer it is not an address, and as text it is not UTF-8.
constexpr std::byte kPoison{0xf5};

struct Held {
  void* payload;
  record::BlockHeader header;
  void* memory;
  std::size_t memory_size;
  record::Ref<record::Node> freed_by;
};

// First in, first out, in a ring that doubles when it is full.
class Queue {
 public:
  bool push(const Held& held) noexcept {
    if (count_ == capacity_ && !grow()) return false;
    (*this)[count_++] = held;
    bytes_ += held.memory_size;
    return true;
  }

  // The newest block stays even if it alone is over the budget.
  std::optional<Held> pop_over(std::uint64_t budget) noexcept {
    if (bytes_ <= budget || count_ <= (budget != 0 ? 1 : 0)) return std::nullopt;
    const Held oldest = (*this)[0];
    ++first_;
    --count_;
    bytes_ -= oldest.memory_size;
    return oldest;
  }

  std::size_t size() const noexcept { return count_; }
  Held& operator[](std::size_t index) const noexcept { return ring_[(first_ + index) & (capacity_ - 1)]; }

 private:
  bool grow() noexcept {
    const std::size_t capacity = std::max<std::size_t>(capacity_ * 2, 256);
    Held* const ring = tables::allocate_array<Held>(capacity);
    if (ring == nullptr) return false;
    for (std::size_t index = 0; index < count_; ++index) ring[index] = (*this)[index];
    tables::release(ring_, capacity_ * sizeof(Held));
    ring_ = ring;
    capacity_ = capacity;
    first_ = 0;
    return true;
  }

  Held* ring_ = nullptr;
  std::size_t capacity_ = 0;
  std::size_t first_ = 0;
  std::size_t count_ = 0;
  std::uint64_t bytes_ = 0;
};

constinit Lock g_queue_lock;
constinit Queue g_queue;

template <class Work>
auto with_queue(Work work) noexcept {
  g_queue_lock.lock();
  const auto result = work();
  g_queue_lock.unlock();
  return result;
}

// Poison would make resident what the host may never have touched. So the whole pages of a block that is far over the
// budget go back to the system instead, and must stay zero.
struct Filling {
  std::span<std::byte> head;
  std::span<std::byte> hollow;
  std::span<std::byte> tail;
};

Filling filling_of(void* payload, std::size_t size) noexcept {
  const std::span all{static_cast<std::byte*>(payload), size};
  if (size <= std::max<std::uint64_t>(settings().quarantine, 64 << 20)) return {all};
  const auto address = reinterpret_cast<std::uintptr_t>(payload);
  const std::size_t head = round_up(address, sys::page_size()) - address;
  const std::size_t hollow = round_down(size - head, sys::page_size());
  return {all.first(head), all.subspan(head, hollow), all.subspan(head + hollow)};
}

bool fill(Block block) noexcept {
  const auto [head, hollow, tail] = filling_of(block.payload(), block.size());
  std::ranges::fill(head, kPoison);
  std::ranges::fill(tail, kPoison);
  return hollow.empty() || sys::call(SYS_madvise, hollow.data(), hollow.size(), MADV_DONTNEED) == 0;
}

// Null if all bytes have that value.
const std::byte* first_other(std::span<const std::byte> bytes, std::byte value) noexcept {
  // Memory is all one byte if it equals itself moved by one, which memcmp finds quickly.
  if (bytes.empty() || (bytes[0] == value && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0)) {
    return nullptr;
  }
  return std::to_address(std::ranges::find_if(bytes, [&](std::byte byte) { return byte != value; }));
}

const std::byte* first_written(const Filling& filling) noexcept {
  const std::byte* written = first_other(filling.head, kPoison);
  const auto hollow = reinterpret_cast<std::uintptr_t>(filling.hollow.data());
  for_each_resident_run(hollow, hollow + filling.hollow.size(), [&](std::uintptr_t start, std::size_t size) {
    if (written == nullptr) written = first_other(filling.hollow.subspan(start - hollow, size), std::byte{0});
  });
  return written != nullptr ? written : first_other(filling.tail, kPoison);
}

std::optional<std::int64_t> late_write_in(const Held& held) noexcept {
  const std::size_t size = held.header.size();
  const auto* const bytes = static_cast<const std::byte*>(held.payload);
  record::BlockHeader expected = held.header;
  expected.seal ^= record::BlockHeader::mark_of(Block{held.payload}.header().state() & record::kReported);
  const auto* const header = reinterpret_cast<const std::byte*>(&expected);
  const std::byte* const in_header = std::mismatch(bytes - sizeof held.header, bytes, header).first;
  if (in_header != bytes) return in_header - bytes;
  if (const std::byte* const written = first_written(filling_of(held.payload, size))) return written - bytes;
  const int past_end = record::tail_damage(bytes + size, size);
  return past_end >= 0 ? std::optional{static_cast<std::int64_t>(size) + past_end} : std::nullopt;
}

void release_over(std::uint64_t budget, ThreadState& thread, const stack::Caller& caller) noexcept {
  while (const auto held = with_queue([&] { return g_queue.pop_over(budget); })) {
    if (const auto offset = late_write_in(*held)) {
      report_damage(thread, caller,
                    {record::FaultKind::write_after_free, Block{held->payload}, held->header, *offset, held->freed_by});
    } else {
      backend::release(held->memory, held->memory_size);
    }
  }
}

}  // namespace

bool hold_in_quarantine(ThreadState& thread, const stack::Caller& caller, Block block) noexcept {
  const std::uint64_t budget = settings().quarantine;
  if (budget == 0 || is_nested() || !fill(block)) return false;
  const Held held{block.payload(), block.header(), block.memory(), block.memory_size(),
                  find_origin(thread, caller, record::Source::none).stack};
  if (!with_queue([&] { return g_queue.push(held); })) return false;
  release_over(budget, thread, caller);
  return true;
}

void empty_quarantine(ThreadState& thread, const stack::Caller& caller) noexcept { release_over(0, thread, caller); }

record::Ref<record::Node> who_freed(Block block) noexcept {
  if (is_nested()) return {};
  return with_queue([&] {
    for (std::size_t index = g_queue.size(); index-- > 0;) {
      if (g_queue[index].payload == block.payload()) return g_queue[index].freed_by;
    }
    return record::Ref<record::Node>{};
  });
}

void reset_quarantine_after_fork() noexcept { g_queue_lock = {}; }

}  // namespace nmt::track
