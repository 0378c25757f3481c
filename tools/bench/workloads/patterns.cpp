// Allocation patterns that each lean on one part of a tracker. Every one does a fixed amount of work.
// usage: patterns NAME
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace {

class Random {
 public:
  explicit Random(std::uint64_t seed = 0) : state_(0x9e3779b97f4a7c15 + seed) {}
  std::uint64_t operator()() {
    state_ ^= state_ << 13;
    state_ ^= state_ >> 7;
    return state_ ^= state_ << 17;
  }

 private:
  std::uint64_t state_;
};

void keep(const void* pointer = nullptr) { asm volatile("" : : "r"(pointer) : "memory"); }

void* touched(void* block) {
  *static_cast<char*>(block) = 1;
  keep(block);
  return block;
}

char* resized(char* block, std::size_t size) { return static_cast<char*>(std::realloc(block, size)); }

// Replaces random blocks of a fixed set with small new ones.
class Pool {
 public:
  explicit Pool(std::uint64_t seed = 0) : random_(seed) {}
  ~Pool() {
    for (void* block : blocks_) std::free(block);
  }
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  [[gnu::noinline]] void replace(long times = 1) {
    while (times-- > 0) {
      const std::uint64_t draw = random_();
      void*& block = blocks_[draw % blocks_.size()];
      std::free(block);
      block = touched(std::malloc(8 + (draw >> 20) % 248));
    }
  }

 private:
  Random random_;
  std::array<void*, 1024> blocks_{};
};

// Each bit of `path` picks one of two frames, so there are 2^depth stacks.
template <int Side>
[[gnu::noipa]] void branch(Pool& pool, std::uint64_t path, int depth, long times) {
  constexpr std::array sides{branch<0>, branch<1>};
  depth == 0 ? pool.replace(times) : sides[path & 1](pool, path >> 1, depth - 1, times);
  keep();
}

void random_stacks(int depth, long count) {
  Pool pool;
  Random random;
  while (count-- > 0) branch<0>(pool, random(), depth, 1);
}

template <class Work>
void on_threads(int count, Work work) {
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (int index = 0; index < count; ++index) threads.emplace_back(work, index);
  for (std::thread& thread : threads) thread.join();
}

void deep_stack() {
  Pool pool;
  branch<0>(pool, 0, 200, 10'000'000);
}

void remote_frees() {
  constexpr long kBlocks = 3'000'000;
  std::vector<std::atomic<void*>> ring(1 << 16);
  on_threads(2, [&](int is_consumer) {
    for (long index = 0; index < kBlocks; ++index) {
      std::atomic<void*>& slot = ring[index % ring.size()];
      while ((slot.load(std::memory_order_acquire) != nullptr) != (is_consumer != 0)) usleep(20);
      if (is_consumer != 0) std::free(slot.load(std::memory_order_relaxed));
      slot.store(is_consumer != 0 ? nullptr : touched(std::malloc(16 + index % 200)), std::memory_order_release);
    }
  });
}

void thread_churn() {
  for (int round = 0; round < 2500; ++round) on_threads(2, [](int seed) { Pool(seed).replace(1000); });
}

void realloc_growth() {
  for (int round = 0; round < 300; ++round) {
    std::array<char*, 16> texts{};
    for (std::size_t size = 24; size < 40'000; size += 24) {
      for (char*& text : texts) (text = resized(text, size))[size - 1] = 1;
    }
    for (char* text : texts) std::free(text);
  }
}

void huge_realloc() {
  for (int round = 0; round < 3; ++round) {
    char* buffer = nullptr;
    for (std::size_t size = 0, more = 4096; size < 256 << 20; size += more, more = size / 8 + 4096) {
      buffer = resized(buffer, size + more);
      std::memset(buffer + size, 1, more);
    }
    keep(buffer);
    std::free(buffer);
  }
}

template <class Allocate>
void replace_blocks(std::size_t live, long count, Allocate allocate) {
  Random random;
  std::vector<void*> blocks(live);
  while (count-- > 0) {
    void*& block = blocks[random() % live];
    std::free(block);
    block = touched(allocate(random()));
  }
  for (void* block : blocks) std::free(block);
}

void large_blocks() {
  replace_blocks(64, 1'000'000, [](std::uint64_t draw) { return std::malloc((16 << 10) + draw % (1 << 20)); });
}

void one_buffer() {
  replace_blocks(1, 3'000'000, [](std::uint64_t) { return std::malloc(1 << 20); });
}

void filled_buffers() {
  replace_blocks(3, 400, [](std::uint64_t draw) {
    const std::size_t size = (1 << 20) + draw % (24 << 20);
    return std::memset(std::malloc(size), 1, size);
  });
}

void zeroed_blocks() {
  replace_blocks(64, 200'000, [](std::uint64_t draw) { return std::calloc(1, (8 << 10) + draw % (120 << 10)); });
}

void aligned_blocks() {
  replace_blocks(1024, 4'000'000,
                 [](std::uint64_t draw) { return std::aligned_alloc(32 << draw % 8, 64 * (1 + draw / 8 % 16)); });
}

void untouched_calloc() {
  replace_blocks(4, 20'000, [](std::uint64_t draw) { return std::calloc(1 + draw % 2, 1 << 30); });
}

void mapping_churn() {
  Random random;
  std::vector<void*> mappings(100'000);
  for (long count = 0; count < 200'000; ++count) {
    void*& mapping = mappings[count < 100'000 ? count : random() % mappings.size()];
    if (mapping != nullptr) munmap(mapping, 8192);
    mapping = mmap(nullptr, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  }
}

void containers() {
  Random random;
  std::size_t total = 0;
  for (int round = 0; round < 6; ++round) {
    std::map<std::string, std::vector<std::string>> index;
    for (int entry = 0; entry < 150'000; ++entry) {
      index["a key that is long enough " + std::to_string(random() % 30'000)].emplace_back(20 + random() % 60, 'x');
    }
    total += index.size();
  }
  std::printf("%zu\n", total);
}

struct Pattern {
  std::string_view name;
  void (*run)();
};
constexpr std::array kPatterns{
    Pattern{"changing-stacks", [] { random_stacks(8, 4'000'000); }},
    Pattern{"million-stacks", [] { random_stacks(20, 2'000'000); }},
    Pattern{"deep-stack", deep_stack},
    Pattern{"remote-frees", remote_frees},
    Pattern{"64-threads", [] { on_threads(64, [](int seed) { Pool(seed).replace(600'000); }); }},
    Pattern{"thread-churn", thread_churn},
    Pattern{"realloc-growth", realloc_growth},
    Pattern{"huge-realloc", huge_realloc},
    Pattern{"large-blocks", large_blocks},
    Pattern{"one-buffer", one_buffer},
    Pattern{"filled-buffers", filled_buffers},
    Pattern{"zeroed-blocks", zeroed_blocks},
    Pattern{"aligned-blocks", aligned_blocks},
    Pattern{"untouched-calloc", untouched_calloc},
    Pattern{"mapping-churn", mapping_churn},
    Pattern{"containers", containers},
};

}  // namespace

int main(int argc, char** argv) {
  for (const Pattern& pattern : kPatterns) {
    if (argc != 2 || pattern.name != argv[1]) continue;
    pattern.run();
    return 0;
  }
  std::fputs("usage: patterns NAME\n", stderr);
  return 2;
}
