// many_sites COUNT: a service with COUNT allocation sites, for timing the commands.
//
// Stacks are 20 frames deep, through 1,000 functions. Every site holds a block, a tenth of them change its size now and
// then, and ten leak. It prints "ready", and runs until stdin closes, for five minutes at most.
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

namespace {

constexpr unsigned kFunctions = 1000;
constexpr int kDepth = 17;

struct Request {
  std::array<unsigned, kDepth> path;
  std::size_t size;
  void* block;
};

void enter(Request& request, int depth);

template <unsigned Number>
[[gnu::noinline]] void stage(Request& request, int depth) {
  if (depth == kDepth) {
    request.block = std::malloc(request.size);
  } else {
    enter(request, depth);
  }
  // Keeps the call a call, and each function different from the others.
  asm volatile("" : : "r"(Number) : "memory");
}

constexpr auto kStages = []<unsigned... Numbers>(std::integer_sequence<unsigned, Numbers...>) {
  return std::array{&stage<Numbers>...};
}(std::make_integer_sequence<unsigned, kFunctions>{});

[[gnu::always_inline]] inline void enter(Request& request, int depth) {
  kStages[request.path[depth]](request, depth + 1);
}

// As in real programs, stacks share their outer frames and end in a few of their own.
void* allocate_at(unsigned site, std::size_t size) {
  Request request{{}, size, nullptr};
  for (unsigned depth = 0, divisor = 1'000'000; depth < kDepth; ++depth) {
    if (depth >= 8 && divisor > 1) divisor /= 10;
    const unsigned branch = site / divisor;
    request.path[depth] = (depth * 59 + branch % 10 + (branch / 10 * 2654435761U >> (8 + depth))) % kFunctions;
  }
  enter(request, 0);
  return request.block;
}

}  // namespace

int main(int count, char** words) {
  std::vector<void*> blocks(count > 1 ? std::strtoul(words[1], nullptr, 10) : 1000);
  const auto sites = static_cast<unsigned>(blocks.size());
  constexpr unsigned kTicks = 3000;
  pollfd input{STDIN_FILENO, POLLIN, 0};
  for (unsigned tick = 0; tick < kTicks && (tick == 0 || poll(&input, 1, 100) == 0); ++tick) {
    // One loop for all three jobs, so that a site has one stack.
    for (unsigned site = 0; site < sites; site += tick == 0 ? 1 : 10) {
      const bool leaks = site < 100 && site % 10 == 0;
      if (tick != 0 && !leaks && site / 10 % 50 != tick % 50) continue;
      if (!leaks) std::free(blocks[site]);
      blocks[site] = allocate_at(site, 16 + (site + tick / 50 % 2 * 40) % 100);
    }
    if (tick == 0) dprintf(STDOUT_FILENO, "ready\n");
  }
  _exit(0);
}
