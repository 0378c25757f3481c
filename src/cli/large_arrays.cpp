// The command fills arrays of hundreds of megabytes once and then exits, and small pages' faults are half of that time.
#include <sys/mman.h>

#include <cstdlib>
#include <new>

void* operator new(std::size_t size) {
  constexpr std::size_t kHugePage = 2 << 20;
  void* block = nullptr;
  if (size < kHugePage) {
    block = std::malloc(size);
  } else if (posix_memalign(&block, kHugePage, size) == 0) {
    madvise(block, size, MADV_HUGEPAGE);
  }
  if (block == nullptr) throw std::bad_alloc{};
  return block;
}

// Out of line, or GCC takes these for a free of what new made.
[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, std::size_t /*size*/) noexcept { std::free(block); }
