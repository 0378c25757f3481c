// Holds memory in many ways at once, each in a function of its own. Those named leak_* leak; the rest are harmless.
// It prints "ready PID" and runs by the clock until stdin closes, for a minute at most. With "harmless" nothing leaks,
// and with "idle" it only warms up.
#include <poll.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#define FRAME extern "C" __attribute__((noinline, noclone))

namespace {

// Keeps the compiler from dropping the block, and from turning the call that made it into a jump.
[[gnu::always_inline]] inline void* used(void* block) {
  asm volatile("" : : "r"(block) : "memory");
  return block;
}

void free_all(std::vector<void*>& blocks) {
  for (void* block : blocks) free(block);
  blocks.clear();
}

std::vector<void*> with_room() {
  std::vector<void*> blocks;
  blocks.reserve(1000);
  return blocks;
}

std::mutex queue_lock;
std::deque<void*> queue;

}  // namespace

FRAME void* xmalloc(size_t size) { return used(malloc(size)); }
FRAME void* grab(size_t size) { return used(malloc(size)); }

FRAME void warm_up() { used(xmalloc(1 << 20)); }
FRAME void fill_cache_slowly() { used(xmalloc(10000)); }

FRAME void long_sawtooth(long tick) {
  static std::vector<void*> held = with_room();
  if (tick % 550 == 0) free_all(held);
  held.push_back(malloc(8000));
}

FRAME void produce() {
  const std::scoped_lock lock{queue_lock};
  queue.push_back(malloc(4000));
}

void consume() {
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(170))) {
    const std::scoped_lock lock{queue_lock};
    for (; !queue.empty(); queue.pop_front()) free(queue.front());
  }
}

FRAME void leak_slowly() { used(strdup("twenty bytes in all")); }
FRAME void leak_in_steps() { used(xmalloc(300000)); }
FRAME void leak_late() { used(malloc(500)); }
FRAME void leak_small_grabs() { used(grab(30)); }
FRAME void leak_large_grabs() { used(grab(700)); }

FRAME void leak_into_map(long tick) {
  static auto* const names = new std::map<long, std::string>;
  names->emplace(tick, std::string(127, 'x'));
}

FRAME void leak_under_sawtooth(long tick) {
  static std::vector<void*> held = with_room();
  if (tick % 150 == 0) free_all(held);
  void* const block = used(malloc(1000));
  if (tick % 10 != 0) held.push_back(block);
}

FRAME void leak_by_many_paths() { used(malloc(64)); }

// Each number takes a path of its own, so no stack allocates twice.
FRAME void descend(long number);
FRAME void go_left(long number) {
  descend(number / 2);
  asm volatile("nop");
}
FRAME void go_right(long number) {
  descend(number / 2);
  asm volatile("nop; nop");
}
FRAME void descend(long number) {
  if (number == 0) {
    leak_by_many_paths();
  } else {
    (number % 2 == 0 ? go_left : go_right)(number);
  }
  used(nullptr);
}

FRAME void run_tick(long tick, bool leaks) {
  if (tick < 500) fill_cache_slowly();
  long_sawtooth(tick);
  produce();
  if (!leaks) return;
  if (tick % 100 == 50) leak_slowly();
  if (tick % 250 == 100) leak_in_steps();
  if (tick >= 600) leak_late();
  leak_small_grabs();
  leak_large_grabs();
  leak_into_map(tick);
  leak_under_sawtooth(tick);
  descend(tick);
  used(nullptr);
}

int main(int count, char** words) {
  using namespace std::chrono;
  const std::string_view mode = count > 1 ? words[1] : "";
  for (int block = 0; block < 8; ++block) warm_up();
  std::thread{consume}.detach();
  std::printf("ready %d\n", getpid());
  std::fflush(stdout);
  const auto began = steady_clock::now();
  pollfd input{STDIN_FILENO, POLLIN, 0};
  for (long tick = 0; tick < 6000 && poll(&input, 1, 10) == 0;) {
    for (const long due = (steady_clock::now() - began) / 10ms; tick < due; ++tick) {
      if (mode != "idle") run_tick(tick, mode != "harmless");
    }
  }
  _exit(0);
}
