// Why a full collection is needed, in plain words.
#pragma once

#include <cstddef>
#include <string>

#include "heap/spaces/old_generation.h"

namespace nmt::heap::reason {

std::string no_guarantee(std::size_t room, std::size_t forecast);
std::string next_promotion_may_fail(std::size_t room, std::size_t forecast);
std::string promotion_failed(const OldGeneration& old, std::size_t size);
std::string young_still_full(std::size_t size);
std::string no_room_for(const OldGeneration& old, std::size_t size);
std::string old_expanded(std::size_t from, std::size_t to);
std::string old_is_full();
std::string last_try(std::size_t size);

}  // namespace nmt::heap::reason
