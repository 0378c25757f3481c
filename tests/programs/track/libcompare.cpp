// Preloaded in front of libnmt.so. For every malloc, calloc and realloc, compares the stack that the record has for the
// block with what the system's libunwind finds by itself. Ends the process at the first difference.
// flags: -Isrc -ftls-model=initial-exec -fno-builtin -Wl,--no-as-needed -lgcc_s -lunwind
#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <fcntl.h>
#include <libunwind.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unwind.h>

#include "case.h"
#include "record/block.h"
#include "record/view.h"

extern "C" {
void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* block, size_t size);
}

namespace {

using namespace nmt::record;

const std::byte* g_record = nullptr;
dl_find_object g_tracker;
std::array<const Module*, 1024> g_modules;
std::atomic<long> g_compared;
thread_local bool t_comparing = false;

void map_record() {
  std::array<char, 64> path;
  snprintf(path.data(), path.size(), "/dev/shm/nmt-%u/%d.nmt", geteuid(), getpid());
  const int file = open(path.data(), O_RDONLY);
  EXPECT(file >= 0);
  g_modules = {};
  g_compared = 0;
  g_record = reinterpret_cast<const std::byte*>(syscall(SYS_mmap, 0, kMaxRecordBytes, PROT_READ, MAP_SHARED, file, 0));
  close(file);
}

uintptr_t address_of(const View& view, Frame frame) {
  const auto id = static_cast<size_t>(module_of(frame));
  if (id != 0 && g_modules.at(id) == nullptr) {
    view.for_each<Module>([](const Module& module) { g_modules.at(static_cast<size_t>(module.id)) = &module; });
  }
  return value_of(frame) + (id != 0 ? g_modules.at(id)->bias : 0);
}

using Addresses = std::array<void*, kMaxFrames + 16>;

#ifdef __aarch64__
// mov x8, #139; svc #0
bool is_signal_return(const void* pc) { return memcmp(pc, "\x68\x11\x80\xd2\x01\0\0\xd4", 8) == 0; }

// Here unw_backtrace gives addresses that are not the return addresses, so libgcc is the judge.
[[gnu::always_inline]] inline size_t find_stack(Addresses& addresses) {
  std::span<void*> room = addresses;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* argument) {
        auto& rest = *static_cast<std::span<void*>*>(argument);
        if (rest.empty() || _Unwind_GetIP(context) == 0) return _URC_END_OF_STACK;
        rest.front() = reinterpret_cast<void*>(_Unwind_GetIP(context));
        rest = rest.subspan(1);
        return _URC_NO_REASON;
      },
      &room);
  return addresses.size() - room.size();
}
#else
// mov $15, %rax; syscall
bool is_signal_return(const void* pc) { return memcmp(pc, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9) == 0; }

[[gnu::always_inline]] inline size_t find_stack(Addresses& addresses) {
  return unw_backtrace(addresses.data(), addresses.size());
}
#endif

void differ(const View& view, Ref<Node> ours, std::span<void* const> theirs) {
  dprintf(STDERR_FILENO, "the stacks differ\n");
  for (; ours && module_of(view.find(ours)->frame) != ModuleId::cut; ours = view.find(ours)->caller) {
    dprintf(STDERR_FILENO, "  nmt %#lx\n", address_of(view, view.find(ours)->frame));
  }
  for (void* pc : theirs) dprintf(STDERR_FILENO, "  libunwind %p\n", pc);
  _exit(70);
}

// Both stacks start in the wrapper that this is inlined into, at different calls.
[[gnu::always_inline]] inline void* compared(void* block) {
  if (block == nullptr || g_record == nullptr || t_comparing) return block;
  t_comparing = true;
  const int error = errno;
  Addresses addresses;
  const std::span<void* const> theirs{addresses.data() + 1, find_stack(addresses) - 1};
  const View view{{g_record, kMaxRecordBytes}};
  const Ref<Node> ours = view.find(view.find(static_cast<const BlockHeader*>(block)[-1].site())->stack)->caller;

  Ref<Node> node = ours;
  size_t depth = 1;
  bool was_interrupted = false;
  for (void* pc : theirs) {
    if (pc >= g_tracker.dlfo_map_start && pc < g_tracker.dlfo_map_end) continue;
    if (!node) differ(view, ours, theirs);
    const Frame frame = view.find(node)->frame;
    node = view.find(node)->caller;
    if (depth++ == kMaxFrames && module_of(frame) == ModuleId::cut) break;
    if (address_of(view, frame) != reinterpret_cast<uintptr_t>(pc) + was_interrupted) differ(view, ours, theirs);
    was_interrupted = is_signal_return(pc);
  }
  if (node) differ(view, ours, theirs);
  ++g_compared;
  errno = error;
  t_comparing = false;
  return block;
}

[[gnu::constructor]] void begin_comparing() {
  EXPECT(_dl_find_object(reinterpret_cast<void*>(&__libc_malloc), &g_tracker) == 0);
  pthread_atfork(nullptr, nullptr, map_record);
  map_record();
}

[[gnu::destructor]] void end_comparing() { dprintf(STDERR_FILENO, "equal stacks: %ld\n", g_compared.load()); }

}  // namespace

extern "C" {
void* malloc(size_t size) noexcept { return compared(__libc_malloc(size)); }
void* calloc(size_t count, size_t size) noexcept { return compared(__libc_calloc(count, size)); }
void* realloc(void* block, size_t size) noexcept { return compared(__libc_realloc(block, size)); }
}
