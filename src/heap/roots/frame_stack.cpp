#include "heap/roots/frame_stack.h"

#include <fmt/core.h>

#include <algorithm>

#include "heap/units.h"
#include "heap/vm_error.h"

namespace nmt::heap {
namespace {

constexpr std::size_t kFrameWords = 10;
// 3 guard pages, 20 shadow pages for native calls, and what starts the thread.
constexpr std::size_t kBarredToFrames = 23 * kPage + 10 * kKiB;

}  // namespace

FrameStack::FrameStack(std::size_t size) : memory_(Category::thread, size), top_(bottom()) {
  if (!track::commit(memory_.begin(), size)) fail_native(Category::thread, size);
}

std::span<Object*> FrameStack::push_frame(std::size_t locals) {
  const std::size_t frame_words = kFrameWords + locals;
  const std::size_t used = words().size_bytes();
  const std::size_t frame_bytes = frame_words * sizeof(std::uintptr_t);
  if (used + frame_bytes > memory_.size() - kBarredToFrames) {
    throw VmError(Outcome::stack_overflow,
                  fmt::format("A stack of {} (-Xss) holds {} frames of {} bytes; {} is kept for guard pages and "
                              "native calls. Recurse less deeply, or raise -Xss.",
                              readable(memory_.size()), used / frame_bytes, frame_bytes, readable(kBarredToFrames)));
  }
  top_ = std::fill_n(top_, frame_words, nullptr);
  return {top_ - locals, locals};
}

}  // namespace nmt::heap
