#include "jvm/reclaim.h"

#include <array>

#include "base/lock.h"
#include "base/system.h"
#include "jvm/collection.h"

namespace nmt::jvm {
namespace {

enum class Collect : std::uint8_t { no, yes, if_overtaken };

struct Pause {
  Collect collect;
  long milliseconds;
};

// The turn before this one may have made room, and Cleaners from an earlier collection may still be running.
constexpr std::array kPauses{Pause{Collect::no, 0},
                             Pause{Collect::no, 1},
                             Pause{Collect::yes, 1},
                             Pause{Collect::no, 2},
                             Pause{Collect::no, 4},
                             Pause{Collect::if_overtaken, 8},
                             Pause{Collect::no, 16},
                             Pause{Collect::no, 32},
                             Pause{Collect::if_overtaken, 64},
                             Pause{Collect::no, 128},
                             Pause{Collect::if_overtaken, 256}};

constinit Lock g_turn_lock;
std::uint32_t g_turns = 0;
std::uint32_t g_last_vain_turn = 0;

}  // namespace

// If a whole turn has come to nothing while this thread waited, one of its own would only hold up the queue.
Reclaim::Reclaim() noexcept {
  const std::uint32_t turns_at_arrival = shared::load(g_turns);
  g_turn_lock.lock();
  turn_ = shared::add(g_turns, 1) + 1;
  is_hopeless_ = g_last_vain_turn > turns_at_arrival;
}

Reclaim::~Reclaim() { g_turn_lock.unlock(); }

bool Reclaim::make_room() noexcept {
  if (is_hopeless_) return false;
  const Pause& pause = kPauses[attempts_++];
  if (pause.collect == Collect::yes || (pause.collect == Collect::if_overtaken && !shared::load(g_room_is_untouched))) {
    shared::store(g_room_is_untouched, true);
    collect_if_safe();
  }
  if (pause.milliseconds != 0) sys::sleep_microseconds(pause.milliseconds * 1000);
  if (attempts_ < std::ssize(kPauses)) return true;
  g_last_vain_turn = turn_;
  return false;
}

}  // namespace nmt::jvm
