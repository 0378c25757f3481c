// How to get from a frame to its caller's, for one return address.
#pragma once

#include <cstdint>

#include "base/shared.h"

namespace nmt::stack {

struct Rule {
  enum class Kind : std::uint8_t {
    plain,      // the offsets below say it all
    signal,     // as plain, but the caller was interrupted: its pc is not a return address
    outermost,  // no caller
    unknown,    // no unwind table covers it
    complex,    // needs registers that we do not follow
  };
  // What an offset counts from. The CFA is the caller's stack pointer.
  enum class Base : std::uint8_t { cfa, sp, fp, none };

  std::uint32_t key;  // the return address from the start of its module; published last
  std::int32_t cfa_offset;
  std::int16_t pc_offset;
  std::int16_t fp_offset;
  Kind kind;
  Base cfa_base : 2;
  Base pc_base : 2;
  Base fp_base : 2;  // none when the frame leaves the frame pointer alone
  bool cfa_is_stored : 1;
  bool is_simplest;   // plain, the CFA from sp, and the slots from the CFA
  std::uint8_t mark;  // what the Observer said about this address
};
static_assert(sizeof(Rule) == 16);

// One module's rules. Any thread reads it; only the side stack adds to it.
class RuleTable {
 public:
  const Rule* find(std::uint32_t key) const noexcept {
    const Slots* slots = shared::load(slots_);
    if (slots == nullptr) return nullptr;
    const Rule& rule = slots->place_of(key);
    return shared::load(rule.key) == key ? &rule : nullptr;
  }

  // Does nothing when there is no memory.
  void add(const Rule& rule) noexcept;

 private:
  struct Slots {
    Rule* rules;
    std::uint32_t mask;

    Rule& place_of(std::uint32_t key) const noexcept {
      for (auto probe = static_cast<std::uint32_t>(key * 0x9e3779b97f4a7c15 >> 32);; ++probe) {
        const std::uint32_t found = shared::load(rules[probe & mask].key);
        if (found == key || found == 0) return rules[probe & mask];
      }
    }
  };

  bool grow() noexcept;

  const Slots* slots_ = nullptr;
  std::uint32_t count_ = 0;
};

}  // namespace nmt::stack
