#include "jvm/unsafe.h"

#include <jni.h>

#include <algorithm>
#include <utility>

#include "base/sizes.h"
#include "jvm/collection.h"
#include "jvm/layout.h"
#include "jvm/reclaim.h"
#include "track/accounts.h"
#include "track/block.h"

namespace nmt::jvm {
namespace {

// Unsafe_ReallocateMemory, os::realloc and os::malloc, the last two in two overloads. What else the VM may allocate
// during the call, for a safepoint or an exception, comes from deeper down.
constexpr std::size_t kDeepestUnsafeCall = 5;

enum class Attempt : std::uint8_t { last, may_be_put_off, was_put_off };

struct Call {
  Address caller_sp;  // zero outside a call
  Attempt attempt;
};
constinit thread_local Call t_call{};

jlong (*g_allocate)(JNIEnv*, jobject, jlong) = nullptr;
jlong (*g_reallocate)(JNIEnv*, jobject, jlong, jlong) = nullptr;
void (*g_free)(JNIEnv*, jobject, jlong) = nullptr;

jlong allocate(JNIEnv* env, jobject unsafe, jlong size) { return g_allocate(env, unsafe, size); }

// With its own tracking on, Java 17 marks a block's header as dead before realloc, and leaves it so if that fails. The
// block's next use then aborts the VM. So such a block grows by a copy, and a refusal never touches it.
jlong reallocate(JNIEnv* env, jobject unsafe, jlong address, jlong size) {
  constexpr std::size_t kHotSpotsHeader = 16;
  constexpr std::size_t kHotSpotsFooter = 2;
  auto* const data = reinterpret_cast<std::byte*>(address);
  const bool may_be_lost = g_layout.java_version > 8 && g_layout.java_version < 21 && g_free != nullptr &&
                           data != nullptr && !track::Block::find(data);
  const auto block = may_be_lost ? track::Block::find(data - kHotSpotsHeader) : std::nullopt;
  if (!block || std::cmp_less_equal(size, block->size() - kHotSpotsHeader - kHotSpotsFooter))
    return g_reallocate(env, unsafe, address, size);
  const jlong moved = g_allocate(env, unsafe, size);
  if (moved == 0) return 0;
  std::memcpy(reinterpret_cast<void*>(moved), data, std::min<std::size_t>(size, block->size() - kHotSpotsHeader));
  g_free(env, unsafe, address);
  return moved;
}

template <auto original, class... Arguments>
struct Wrapped {
  static jlong call(JNIEnv* env, jobject unsafe, Arguments... arguments) {
    const Call outer = std::exchange(t_call, {reinterpret_cast<Address>(NMT_CALLER_SP), Attempt::may_be_put_off});
    jlong address = original(env, unsafe, arguments...);
    if (address == 0 && t_call.attempt == Attempt::was_put_off) [[unlikely]] {
      address = call_again(env, unsafe, arguments...);
    }
    t_call = outer;
    note_direct_allocation();
    return address;
  }

  [[gnu::cold, gnu::noinline]] static jlong call_again(JNIEnv* env, jobject unsafe, Arguments... arguments) {
    const Address caller_sp = t_call.caller_sp;
    Reclaim reclaim;
    jlong address = 0;
    do {
      // What the VM allocates to collect is not direct memory, and a refusal of it would be fatal.
      t_call = {};
      // Java 8 throws where later releases return zero.
      env->ExceptionClear();
      const Attempt attempt = reclaim.make_room() ? Attempt::may_be_put_off : Attempt::last;
      t_call = {caller_sp, attempt};
      address = original(env, unsafe, arguments...);
    } while (address == 0 && t_call.attempt == Attempt::was_put_off);
    return address;
  }
};

bool is_literal(const stack::Module& libjvm, const char* text, std::string_view wanted) noexcept {
  const Address address = reinterpret_cast<Address>(text) - libjvm.bias();
  const auto holds_it = [&](const Elf64_Phdr& segment) {
    return segment.p_type == PT_LOAD && (segment.p_flags & PF_R) != 0 && address - segment.p_vaddr < segment.p_filesz &&
           address - segment.p_vaddr + wanted.size() < segment.p_filesz;
  };
  return std::ranges::any_of(libjvm.segments, holds_it) && std::string_view{text, wanted.size()} == wanted &&
         text[wanted.size()] == '\0';
}

// The part of a segment that has initialised data and stays writable after relocation.
stack::Bounds writable_data(const stack::Module& libjvm, const Elf64_Phdr& segment) noexcept {
  if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) return {};
  stack::Bounds data{segment.p_vaddr, segment.p_vaddr + segment.p_filesz};
  for (const Elf64_Phdr& other : libjvm.segments) {
    if (other.p_type == PT_GNU_RELRO && data.contains(other.p_vaddr)) data.low = other.p_vaddr + other.p_memsz;
  }
  return {round_up(libjvm.bias() + data.low, sizeof(Address)), libjvm.bias() + data.high};
}

// Java 8 has no 0 at the end of the name.
bool describes(const stack::Module& libjvm, const JNINativeMethod& method, std::string_view name,
               std::string_view signature) noexcept {
  return libjvm.extent.contains(reinterpret_cast<Address>(method.fnPtr)) &&
         is_literal(libjvm, method.signature, signature) &&
         (is_literal(libjvm, method.name, name) || is_literal(libjvm, method.name, {name.data(), name.size() - 1}));
}

// Returns the function that was registered, or null. Java 8 has a table of methods for each older class library too.
template <class Function>
Function* find_and_replace(const stack::Module& libjvm, std::string_view name, std::string_view signature,
                           Function* replacement) noexcept {
  Function* original = nullptr;
  for (const Elf64_Phdr& segment : libjvm.segments) {
    const stack::Bounds data = writable_data(libjvm, segment);
    for (Address place = data.low; place + sizeof(JNINativeMethod) <= data.high; place += sizeof(Address)) {
      auto& method = *reinterpret_cast<JNINativeMethod*>(place);
      if (!describes(libjvm, method, name, signature)) continue;
      original = reinterpret_cast<Function*>(method.fnPtr);
      if (replacement != nullptr) method.fnPtr = reinterpret_cast<void*>(replacement);
    }
  }
  return original;
}

}  // namespace

bool wrap_unsafe(const stack::Module& libjvm) noexcept {
  g_allocate = find_and_replace(libjvm, "allocateMemory0", "(J)J", Wrapped<allocate, jlong>::call);
  if (g_allocate == nullptr) return false;
  g_reallocate = find_and_replace(libjvm, "reallocateMemory0", "(JJ)J", Wrapped<reallocate, jlong, jlong>::call);
  g_free = find_and_replace(libjvm, "freeMemory0", "(J)V", decltype(g_free){});
  return g_reallocate != nullptr;
}

// The wrapper's return address is among the words of the walk, so a memo of this answer holds.
bool is_unsafe_allocation(const stack::Walker::Registers& from, std::size_t native_frames) noexcept {
  return from.sp == t_call.caller_sp && native_frames <= kDeepestUnsafeCall;
}

bool unsafe_will_ask_again(record::Category category) noexcept {
  if (t_call.attempt != Attempt::may_be_put_off || category == record::Category::internal) return false;
  t_call.attempt = Attempt::was_put_off;
  return true;
}

// A rule can put Unsafe's blocks in any category but the VM's own. One that holds little has little to gain from a
// collection, and must not be starved for the sake of one.
std::int64_t room_that_unsafe_leaves(record::Category category) noexcept {
  const bool is_unsafes =
      category == record::Category::direct || (t_call.caller_sp != 0 && category != record::Category::internal);
  if (!is_unsafes) return 0;
  return std::clamp<std::int64_t>(shared::load(track::account_of(category).settled), 0, room_for_collection());
}

}  // namespace nmt::jvm
