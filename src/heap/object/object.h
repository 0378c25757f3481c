// The start of every object.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace nmt::heap {

inline constexpr std::size_t kObjectAlignment = 8;

struct Object;

// 63      39 38      8    7     6   3    2     1  0
// | unused  |  hash   | blank | age | biased | lock |
// A blank array is one of primitives whose elements nobody has asked for yet: see ObjectModel::elements_of.
// While a young collection runs, a lock of 11 means that the rest is the address of the object's copy.
class MarkWord {
 public:
  static constexpr unsigned kMaxAge = 15;
  static constexpr std::uint32_t kMaxHash = (1U << 31) - 1;
  enum class Lock { thin = 0, unlocked = 1, inflated = 2, forwarded = 3 };

  MarkWord() = default;
  static MarkWord forwarding_to(const Object* copy) {
    return MarkWord{reinterpret_cast<std::uintptr_t>(copy)}.with_lock(Lock::forwarded);
  }

  Lock lock() const { return static_cast<Lock>(bits_ & kLockMask); }
  unsigned age() const { return bits_ >> kAgeShift & kMaxAge; }
  std::uint32_t hash() const { return bits_ >> kHashShift & kMaxHash; }  // 0 until it is first asked for
  bool is_blank() const { return (bits_ >> kBlankShift & 1) != 0; }
  bool is_forwarded() const { return lock() == Lock::forwarded; }
  Object* forwardee() const { return reinterpret_cast<Object*>(bits_ & ~kLockMask); }

  MarkWord with_lock(Lock lock) const { return with(0, kLockMask, static_cast<std::uint64_t>(lock)); }
  MarkWord with_age(unsigned age) const { return with(kAgeShift, kMaxAge, age); }
  MarkWord with_hash(std::uint32_t hash) const { return with(kHashShift, kMaxHash, hash); }
  MarkWord with_blank(bool blank) const { return with(kBlankShift, 1, blank ? 1 : 0); }

 private:
  static constexpr std::uint64_t kLockMask = 3;
  static constexpr int kAgeShift = 3;
  static constexpr int kBlankShift = 7;
  static constexpr int kHashShift = 8;

  explicit MarkWord(std::uint64_t bits) : bits_(bits) {}
  MarkWord with(int shift, std::uint64_t mask, std::uint64_t value) const {
    return MarkWord{(bits_ & ~(mask << shift)) | (value & mask) << shift};
  }

  std::uint64_t bits_ = static_cast<std::uint64_t>(Lock::unlocked);
};

// The class pointer and the fields follow; ObjectModel knows where.
struct Object {
  MarkWord mark;
};
static_assert(sizeof(Object) == 8);

// A field or an array element that holds a reference.
struct Slot {
  std::byte* address;
};

inline std::byte* address_of(Object* object) { return reinterpret_cast<std::byte*>(object); }
inline const std::byte* address_of(const Object* object) { return reinterpret_cast<const std::byte*>(object); }
inline Object* object_at(std::byte* address) { return reinterpret_cast<Object*>(address); }

template <class T>
T read_at(const std::byte* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <class T>
void write_at(std::byte* address, T value) {
  std::memcpy(address, &value, sizeof value);
}

}  // namespace nmt::heap
