// Direct memory. Buffers, Netty and FFM arenas all get theirs from two native methods of Unsafe, which we wrap.
#pragma once

#include <span>

#include "record/category.h"
#include "stack/walker.h"

namespace nmt::jvm {

// Call before the VM registers Unsafe's methods. False if they are not to be found.
bool wrap_unsafe(const stack::Module& libjvm) noexcept;

// Whether the generated code at `from` has called one of them, and its block is what these native frames ask for.
bool is_unsafe_allocation(const stack::Walker::Registers& from, std::size_t native_frames) noexcept;

// For track::Runtime.
bool unsafe_will_ask_again(record::Category category) noexcept;
std::int64_t room_that_unsafe_leaves(record::Category category) noexcept;

}  // namespace nmt::jvm
