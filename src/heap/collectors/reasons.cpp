#include "heap/collectors/reasons.h"

#include <fmt/core.h>

#include "heap/units.h"

namespace nmt::heap::reason {
namespace {

std::string room_in(const OldGeneration& old, std::size_t size) {
  if (old.free() < size || old.holes.bytes() == 0) return fmt::format("old has only {} free", readable(old.free()));
  return fmt::format("old is fragmented: it has {} free, but its largest hole is {}", readable(old.free()),
                     readable(old.largest_room()));
}

}  // namespace

std::string no_guarantee(std::size_t room, std::size_t forecast) {
  return fmt::format(
      "A young collection was not tried: going by the last ones it could promote {}, and old has room "
      "for {}.",
      readable(forecast), readable(room));
}

std::string next_promotion_may_fail(std::size_t room, std::size_t forecast) {
  return fmt::format("The young collection left {} free in old, and going by the last ones the next could promote {}.",
                     readable(room), readable(forecast));
}

std::string promotion_failed(const OldGeneration& old, std::size_t size) {
  const bool was_claimed = old.claims && std::min(old.free(), old.largest_room()) >= size;
  return fmt::format("Promotion failed: a survivor of {} had to move to old, and {}.", readable(size),
                     was_claimed ? fmt::format("CMS had set aside its last {} for other sizes", readable(old.free()))
                                 : room_in(old, size));
}

std::string young_still_full(std::size_t size) {
  return fmt::format(
      "Live data fills old and has stayed behind in the young generation, which has no room for {} more.",
      readable(size));
}

std::string no_room_for(const OldGeneration& old, std::size_t size) {
  return fmt::format("An object of {} is too large for eden or is pretenured, and {}.", readable(size),
                     room_in(old, size));
}

std::string old_expanded(std::size_t from, std::size_t to) {
  return fmt::format("Old had to grow from {} to {} to take the promoted objects. A larger -Xms avoids this.",
                     readable(from), readable(to));
}

std::string old_is_full() { return "The young collection filled old to its last few kilobytes."; }

std::string last_try(std::size_t size) {
  return fmt::format(
      "Even a full collection left no room for {}. This last try clears soft references and closes "
      "every hole.",
      readable(size));
}

}  // namespace nmt::heap::reason
