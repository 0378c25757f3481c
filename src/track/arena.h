// The host's record as memory: objects are appended to it and never taken away.
#pragma once

#include <string_view>

#include "base/lock.h"
#include "record/view.h"

namespace nmt::track {

namespace arena {

inline constexpr int kPopulateWrite = 23;  // MADV_POPULATE_WRITE, which older headers lack

inline constinit std::byte* g_base = nullptr;

// Reserves address space for a record in private memory, with a blank header. False if there is none.
bool start(std::size_t wanted_capacity) noexcept;

// Gives back address space if the host has just lowered its limit on it.
void fit_address_limit() noexcept;

// Replaces the memory, at the same address, with a file that holds the `used` bytes already.
bool move_to_file(int descriptor, std::size_t used, std::size_t capacity) noexcept;
bool is_in_file() noexcept;

// While this is held, the record cannot grow.
Lock& growth_lock() noexcept;

// A private copy of a record that is in a file, for a forked child. Its memory is set aside as the record grows, so
// that a fork needs none. Hold the growth lock meanwhile.
class Copy {
 public:
  Copy() noexcept;
  ~Copy();
  Copy(const Copy&) = delete;
  Copy& operator=(const Copy&) = delete;

  std::span<std::byte> bytes() const noexcept { return bytes_; }

  // The copy becomes the record, which then has no file.
  void replace_record() noexcept;

 private:
  std::span<std::byte> bytes_;
};

// Lets the record grow no further, and says how long its file has to be.
std::size_t close() noexcept;

// Stacks and history stop short of the end, which leaves room for what keeps the totals exact.
enum class Need { optional, essential };

// Zeroed. None when the record is full.
std::uint32_t take(record::Kind kind, std::size_t size, Need need) noexcept;

}  // namespace arena

inline record::Header& header() noexcept { return *reinterpret_cast<record::Header*>(arena::g_base); }
inline std::span<const std::byte> record_bytes() noexcept { return {arena::g_base, shared::load(header().used_bytes)}; }
inline record::View record_view() noexcept { return record::View{{arena::g_base, record::kMaxRecordBytes}}; }

template <class T>
T& at(record::Ref<T> ref) noexcept {
  return *reinterpret_cast<T*>(arena::g_base + ref.offset);
}
inline record::Site& at(record::SiteId id) noexcept { return at(record::ref_of(id)); }

template <class T>
record::Ref<T> make(arena::Need need = arena::Need::optional, std::size_t count = 1) noexcept {
  return {arena::take(T::kKind, sizeof(T) * count, need)};
}

// Visits the host's own objects, which it may change.
template <class T, class Visit>
void for_each_in_record(Visit visit) noexcept {
  record_view().for_each<T>([&](const T& object) { visit(const_cast<T&>(object)); });
}

// Empty when the record is full.
record::Text keep_text(std::string_view text, arena::Need need = arena::Need::essential) noexcept;

// False when the record is full.
bool add_fact(std::string_view key, std::string_view value) noexcept;
inline void add_blind_spot(std::string_view words) noexcept { add_fact(record::Fact::kBlindSpot, words); }
void add_span(record::Span::Use use, std::uintptr_t start, std::size_t size) noexcept;

}  // namespace nmt::track
