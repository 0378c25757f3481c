// Hosts to look at from outside. Each prints "ready PID", echoes its input, and exits when that closes.
//
//   busy          threads allocate, resize, hand over and free, and lose nothing
//   waiting       threads wait in calls that fail with EINTR after a stop, and print it if they do
//   resident      memory of each kind, touched and untouched
//   many N        N blocks in one reachable list
//   tangle N      two shuffled graphs of N blocks; one is lost, and points into the other
//   underflow N   writes N bytes before a block
//   undumpable    only a tracer with CAP_SYS_PTRACE may attach
//   headless      loses a block, and the main thread ends first
//   hog           once its input closes, takes and touches up to 256 MiB
// flags: -Isrc
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <string_view>
#include <thread>
#include <vector>

#include "base/processor.h"

#define FRAME extern "C" __attribute__((noipa))

namespace {

constexpr size_t kMiB = 1 << 20;

std::atomic<void*> g_slots[1024];

struct Link {
  void* next;
};

struct Knot {
  void* outside;
  Knot* next;
  Knot* other;
};

[[gnu::noipa]] void* touch(void* memory, size_t size) { return memset(memory, 'x', size); }

void churn(unsigned seed, long steps) {
  for (std::minstd_rand random{seed}; steps-- != 0;) {
    const size_t size = 1 + random() % (random() % 64 == 0 ? 100'000 : 300);
    std::atomic<void*>& slot = g_slots[random() % std::size(g_slots)];
    void* block = nullptr;
    switch (random() % 4) {
      case 0: block = malloc(size); break;
      case 1: block = calloc(1, size); break;
      case 2: block = aligned_alloc(64 << random() % 4, size); break;
      default: block = realloc(slot.exchange(nullptr), size);
    }
    free(slot.exchange(touch(block, size)));
  }
}

void keep_busy() {
  for (const unsigned seed : {1, 2}) std::thread{churn, seed, -1}.detach();
  std::thread{[] {
    for (unsigned seed = 3;; ++seed) std::thread{churn, seed, 20}.join();
  }}.detach();
}

void wait_in_calls() {
  std::thread{[] {
    epoll_event event;
    dprintf(1, "epoll_wait gave %d\n", epoll_wait(epoll_create1(0), &event, 1, 1'000'000));
  }}.detach();
  std::thread{[] {
    const sigset_t none{};
    dprintf(1, "sigwaitinfo gave %d\n", sigwaitinfo(&none, nullptr));
  }}.detach();
}

void echo() {
  dprintf(1, "ready %d\n", getpid());
  for (char letter; read(0, &letter, 1) == 1 && write(1, &letter, 1) == 1;) continue;
  exit(0);
}

}  // namespace

FRAME void take_touched() { g_slots[0] = touch(malloc(16 * kMiB), 16 * kMiB); }
FRAME void take_untouched() { g_slots[1] = calloc(512, kMiB); }
FRAME void take_quarter_touched() {
  char* const block = static_cast<char*>(malloc(32 * kMiB));
  g_slots[2] = touch(block + 8 * kMiB, 8 * kMiB);
}
FRAME void take_quarter_touched_mapping() {
  g_slots[3] = touch(mmap(nullptr, 16 * kMiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4 * kMiB);
}

// One block in eight stays, so no page can go back to the kernel.
FRAME void take_scattered() {
  static void* blocks[8192];
  for (void*& block : blocks) block = touch(malloc(2000), 2000);
  for (size_t i = 0; i < std::size(blocks); ++i) {
    if (i % 8 != 0) free(blocks[i]);
  }
}

FRAME void take_behind_libc() {
  const long address =
      nmt::processor::system_call(SYS_mmap, 0, 6 * kMiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  touch(reinterpret_cast<void*>(address), 6 * kMiB);
}

FRAME void go_deep() {
  char area[3 * kMiB];
  touch(area, sizeof area);
}

FRAME void take_many(long count) {
  while (count-- != 0) g_slots[0] = new Link{g_slots[0]};
}

// A ring, with a pointer from each block to a random other, and one to `outside`.
FRAME void* make_tangle(size_t count, void* outside) {
  std::vector<Knot*> nodes(count);
  for (Knot*& node : nodes) node = new Knot{outside, nullptr, nullptr};
  std::minstd_rand random;
  std::ranges::shuffle(nodes, random);
  for (size_t i = 0; i < count; ++i) {
    nodes[i]->next = nodes[(i + 1) % count];
    nodes[i]->other = nodes[random() % count];
  }
  return nodes.front();
}

FRAME void write_before_block(long count) {
  g_slots[0] = malloc(40);
  touch(static_cast<char*>(g_slots[0].load()) - count, count);
}

FRAME void* lose_one(void*) { return touch(malloc(77), 77), nullptr; }

FRAME void hog() {
  for (size_t i = 0; i < 256; ++i) g_slots[i] = touch(malloc(kMiB), kMiB);
}

int main(int argc, char** argv) {
  const std::string_view mode = argv[1];
  const long count = strtol(argv[argc - 1], nullptr, 10);
  if (mode == "busy") keep_busy();
  if (mode == "waiting") wait_in_calls();
  if (mode == "many") take_many(count);
  if (mode == "tangle") {
    g_slots[0] = make_tangle(count, nullptr);
    std::thread{make_tangle, count, g_slots[0].load()}.join();
  }
  if (mode == "underflow") write_before_block(count);
  if (mode == "undumpable") prctl(PR_SET_DUMPABLE, 0);
  if (mode == "resident") {
    for (auto take : {take_touched, take_untouched, take_quarter_touched, take_quarter_touched_mapping, take_scattered,
                      take_behind_libc, go_deep}) {
      take();
    }
  }
  if (mode == "headless") {
    pthread_t loser;
    pthread_create(&loser, nullptr, lose_one, nullptr);
    pthread_join(loser, nullptr);
    std::thread{[main = pthread_self()] { pthread_join(main, nullptr), echo(); }}.detach();
    pthread_exit(nullptr);
  }
  if (mode == "hog") {
    dprintf(1, "ready %d\n", getpid());
    getchar();
    hog();
    return 0;
  }
  echo();
}
