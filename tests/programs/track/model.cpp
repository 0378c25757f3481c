// model SEED CALLS: random allocator calls from waves of threads that free each other's blocks, with forks in between.
// Each process ends by printing its shadow ledger: "PID STACK BYTES COUNT ALLOCATIONS ALLOCATED_BYTES" for each stack.
// A stack is a number: its bits, from the lowest, say `left` or `right` for each frame; the two above them its
// category.
#include <malloc.h>
#include <pthread.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <thread>

#include "case.h"
#include "nmt/nmt.h"

namespace {

constexpr int kTurns = 7;
constexpr size_t kStacks = 4 << kTurns;
constexpr int kThreads = 6;

struct Shadow {
  std::atomic<long> bytes, count, allocations, allocated_bytes;
};
std::array<Shadow, kStacks> g_shadows;

struct Slot {
  std::atomic_flag is_taken;
  unsigned char* block;
  size_t size;
  size_t stack;
};
std::array<Slot, 3000> g_slots;

std::array<nmt_category, 4> g_categories;
// Held to write during a fork, so that the child's shadow is whole.
pthread_rwlock_t g_between_calls = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

struct Call {
  uint64_t kind;
  size_t size;
  size_t alignment;
  void* block;
};

FRAME void enter_allocator(Call& call) {
  switch (call.kind) {
    case 0: call.block = calloc(call.size, 1); break;
    case 1: call.block = memalign(call.alignment, call.size); break;
    case 2: EXPECT(posix_memalign(&call.block, call.alignment, call.size) == 0); break;
    // NOLINTNEXTLINE(bugprone-suspicious-realloc-usage): a failure ends the run.
    case 3: call.block = realloc(call.block, call.size); break;
    case 4: call.block = reallocarray(call.block, 1, call.size); break;
    default: call.block = malloc(call.size);
  }
}

FRAME void left(Call& call, size_t stack, int turns);
FRAME void right(Call& call, size_t stack, int turns);
[[gnu::always_inline]] inline void turn(Call& call, size_t stack, int turns) {
  turns == 0                        ? enter_allocator(call)
  : (stack >> (turns - 1) & 1) == 0 ? left(call, stack, turns - 1)
                                    : right(call, stack, turns - 1);
  KEEP(0);
}
FRAME void left(Call& call, size_t stack, int turns) { turn(call, stack, turns); }
FRAME void right(Call& call, size_t stack, int turns) { turn(call, stack, turns); }

void count(const Slot& slot, long sign) {
  Shadow& shadow = g_shadows[slot.stack];
  shadow.bytes += sign * static_cast<long>(slot.size);
  shadow.count += sign;
  if (sign < 0) return;
  ++shadow.allocations;
  shadow.allocated_bytes += static_cast<long>(slot.size);
}

// The first and the last byte of a block name its slot, so overlapping blocks are noticed.
void change(Slot& slot, uint64_t& seed) {
  const auto mark = static_cast<unsigned char>(&slot - g_slots.data());
  const size_t size = random_below(&seed, size_t{2} << (random_below(&seed, 50) == 0 ? 19 : random_below(&seed, 12)));
  Call call{random_below(&seed, 8), size, size_t{8} << random_below(&seed, 10), slot.block};
  const bool resizes = call.kind == 3 || call.kind == 4;
  if (slot.block != nullptr) {
    EXPECT(slot.size == 0 || (slot.block[0] == mark && slot.block[slot.size - 1] == mark));
    count(slot, -1);
    if (!resizes || size == 0) {
      free(slot.block);
      slot.block = nullptr;
      return;
    }
  }
  slot.stack = random_below(&seed, kStacks);
  const nmt::CategoryScope scope{g_categories[slot.stack >> kTurns]};
  turn(call, slot.stack, kTurns);
  auto* const block = static_cast<unsigned char*>(call.block);
  EXPECT(block != nullptr && (slot.block == nullptr || slot.size == 0 || block[0] == mark));
  slot.block = block;
  slot.size = size;
  if (size != 0) block[0] = block[size - 1] = mark;
  count(slot, 1);
}

void make_calls(uint64_t seed, size_t calls) {
  for (size_t done = 0; done < calls; ++done) {
    pthread_rwlock_rdlock(&g_between_calls);
    Slot& slot = g_slots[random_below(&seed, g_slots.size())];
    if (!slot.is_taken.test_and_set()) {
      change(slot, seed);
      slot.is_taken.clear();
    }
    pthread_rwlock_unlock(&g_between_calls);
  }
}

void print_shadow() {
  for (size_t stack = 0; stack < kStacks; ++stack) {
    const Shadow& shadow = g_shadows[stack];
    dprintf(STDOUT_FILENO, "%d %zu %ld %ld %ld %ld\n", getpid(), stack, shadow.bytes.load(), shadow.count.load(),
            shadow.allocations.load(), shadow.allocated_bytes.load());
  }
}

void fork_and_go_on(uint64_t seed, size_t calls) {
  pthread_rwlock_wrlock(&g_between_calls);
  const pid_t child = fork();
  if (child == 0) {
    g_between_calls = PTHREAD_RWLOCK_INITIALIZER;
    std::thread other{make_calls, seed + 1, calls};
    make_calls(seed, calls);
    other.join();
    print_shadow();
    _exit(0);
  }
  pthread_rwlock_unlock(&g_between_calls);
  int status = -1;
  EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

}  // namespace

int main(int argc, char** argv) {
  EXPECT(argc == 3);
  uint64_t seed = number(argv[1]);
  const size_t calls = number(argv[2]) / 4 / kThreads;
  g_categories = {nmt_category_named("model0"), nmt_category_named("model1"), nmt_category_named("model2"),
                  nmt_category_named("model3")};
  // This one does not wait for forks. It never holds more than one block of 100 bytes.
  std::atomic<bool> is_over = false;
  std::thread noise{[&, category = nmt_category_named("noise")] {
    const nmt::CategoryScope scope{category};
    for (size_t calls = 1; !is_over; ++calls) {
      free(kept(malloc(100)));
      if (calls % 1000 == 0) sched_yield();
    }
  }};
  for (int wave = 0; wave < 4; ++wave) {
    std::array<std::thread, kThreads> threads;
    for (std::thread& thread : threads) thread = std::thread{make_calls, random_below(&seed, UINT64_MAX), calls};
    fork_and_go_on(random_below(&seed, UINT64_MAX), calls / 4);
    for (std::thread& thread : threads) thread.join();
  }
  is_over = true;
  noise.join();
  print_shadow();
}
