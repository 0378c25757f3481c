// Drives the tracker's shared structures from many threads, for ThreadSanitizer. usage: lock_free OPTIONS
// The sanitizer has to be the process's malloc, so this calls the tracker directly.
#include <array>
#include <atomic>
#include <cstdio>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "track/allocator.h"
#include "track/categories.h"
#include "track/history.h"
#include "track/lifecycle.h"
#include "track/mappings.h"

namespace {

using namespace nmt;

constexpr int kWaves = 3;
constexpr int kThreads = 4;
constexpr int kCalls = 5000;

std::array<std::atomic<void*>, 512> g_passed;

[[gnu::noinline]] void release(void* block) { track::release(block); }

// Each path is a stack of its own, so threads race to grow the tree, and cells keep moving.
[[gnu::noinline]] void* allocate_by(unsigned path, void* old, std::size_t size) {
  void* block = nullptr;
  if (path > 1 && path % 2 == 0) {  // NOLINT(bugprone-branch-clone): each call has its own return address.
    block = allocate_by(path / 2, old, size);
    asm volatile("# even");
  } else if (path > 1) {
    block = allocate_by(path / 2, old, size);
    asm volatile("# odd");
  } else if (old != nullptr) {
    block = track::reallocate(old, size);
    if (block == nullptr) return old;
  } else {
    block = size % 8 == 0 ? track::allocate(NMT_CALLER, track::Request{size, 64}) : track::allocate(size);
  }
  return block;
}

[[gnu::noinline]] void map_and_unmap() {
  const long start = track::map(NMT_CALLER, {nullptr, 16384, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS});
  track::protect(NMT_CALLER, reinterpret_cast<void*>(start), 4096, PROT_READ);
  track::unmap(reinterpret_cast<void*>(start), 16384);
}

record::Category pool(unsigned number) {
  const track::Visit visit;
  return track::category_named("pool" + std::to_string(number)).value_or(record::Category::app);
}

std::uint64_t held_bytes() {
  const track::Visit visit;
  std::uint64_t sum = 0;
  track::for_each_holder([&](const record::Site& /*site*/, std::uint64_t bytes) { sum += bytes; });
  return sum;
}

void work(unsigned seed) {
  std::minstd_rand random{seed};
  const auto below = [&](unsigned bound) { return static_cast<unsigned>(random() % bound); };
  const auto pass_on = [&](void* block) { return g_passed.at(below(g_passed.size())).exchange(block); };
  for (int call = 0; call < kCalls; ++call) {
    const track::Scope scope{pool(below(6))};
    const std::size_t size = 1 + below(call % 50 == 0 ? 50'000 : 500);
    release(pass_on(allocate_by(below(1024), call % 4 == 0 ? pass_on(nullptr) : nullptr, size)));
    if (call % 100 == 0) map_and_unmap();
    if (call % 1000 == 0) held_bytes();
  }
}

}  // namespace

int main(int argc, char** argv) {
  track::start(argc > 1 ? argv[1] : "");
  for (unsigned wave = 0; wave < kWaves; ++wave) {
    std::vector<std::jthread> threads(kThreads);
    unsigned seed = wave * kThreads;
    for (std::jthread& thread : threads) thread = std::jthread{work, ++seed};
  }
  for (void* block : g_passed) release(block);
  const std::uint64_t left = held_bytes();
  track::finish(0);
  if (left != 0) std::fprintf(stderr, "%lu bytes are counted as held after all was freed\n", left);
  return left != 0 ? 1 : 0;
}
