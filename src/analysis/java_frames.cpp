#include "analysis/java_frames.h"

#include <algorithm>
#include <array>

namespace nmt::analysis {
namespace {

constexpr std::array kPlatformModules{"libjvm.so", "libjava.so",   "libnio.so", "libnet.so",
                                      "libzip.so", "libjimage.so", "libz.so"};
constexpr std::array kPlatformPackages{"java.", "javax.", "jdk.", "sun.", "com.sun."};
// Anywhere in the name, because many libraries carry a Netty under a package of their own.
constexpr std::array kNettyPackages{"io.netty.buffer.", "io.netty.util.internal."};
constexpr std::array kVmAllocators{"os::",        "AllocateHeap", "ReallocateHeap", "Arena::",        "Chunk::",
                                   "ChunkPool::", "CHeapObj",     "ResourceObj::",  "VirtualSpace::", "resource_"};

template <std::size_t Size>
bool starts_with_any(std::string_view text, const std::array<const char*, Size>& starts) {
  return std::ranges::any_of(starts, [&](const char* start) { return text.starts_with(start); });
}

// The few functions that all of the VM's own memory passes through.
bool is_vm_allocator(const Frame& frame) { return is_in_vm(frame) && starts_with_any(frame.function, kVmAllocators); }

bool is_unsafe(const Frame& frame) { return frame.function.find(".misc.Unsafe.") != std::string::npos; }

}  // namespace

bool is_java(const Frame& frame) { return record::module_of(frame.raw) == record::ModuleId::label; }

bool is_in_vm(const Frame& frame) { return frame.module == "libjvm.so"; }

bool is_java_platform(const Frame& frame) {
  const auto is_in = [&](const char* package) { return frame.function.find(package) != std::string::npos; };
  return starts_with_any(frame.module, kPlatformModules) || starts_with_any(frame.function, kPlatformPackages) ||
         std::ranges::any_of(kNettyPackages, is_in);
}

bool has_java(const Stack& stack) {
  return std::ranges::any_of(stack, [](const Frame* frame) { return is_java(*frame); });
}

Stack::const_iterator first_telling_frame(const Stack& stack) {
  const auto find = [&](auto is_wanted) {
    return std::ranges::find_if(stack, [&](const Frame* frame) { return !frame->is_cut() && is_wanted(*frame); });
  };
  if (!has_java(stack)) return find([](const Frame& frame) { return !is_vm_allocator(frame); });
  const auto own = find([](const Frame& frame) {
    return !is_java_platform(frame) && !frame.is_standard_library() && !frame.module.starts_with("libc.so");
  });
  return own != stack.end() ? own : find([](const Frame& frame) { return is_java(frame) && !is_unsafe(frame); });
}

}  // namespace nmt::analysis
