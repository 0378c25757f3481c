// Holds known amounts of memory from known functions. It takes steps from its arguments, each a word and a number;
// the step `ask` takes more from standard input, and answers each line with "done" or "refused".
// flags: -Wl,--build-id
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#define FRAME __attribute__((noipa))

namespace {

void* kept[100000];
int kept_count;
void* volatile sink;
volatile int depth;

// Keeps the compiler from dropping the allocation, and the call from becoming a jump.
inline void* used(void* block) {
  sink = block;
  return block;
}

}  // namespace

namespace shop {

struct Order {
  char lines[300];
};

[[gnu::always_inline]] inline Order* new_order() { return new Order; }

FRAME void take_orders(int count) {
  for (int i = 0; i < count; ++i) sink = new_order();
}

}  // namespace shop

extern "C" {

FRAME bool keep_blocks(int count) {
  for (int i = 0; i < count; ++i) {
    kept[kept_count] = malloc(1000);
    if (kept[kept_count] == nullptr) return false;
    ++kept_count;
  }
  return true;
}

FRAME void drop_blocks(int count) {
  for (int i = 0; i < count; ++i) free(kept[--kept_count]);
}

FRAME void churn(int count) {
  for (int i = 0; i < count; ++i) free(used(malloc(10)));
}

FRAME void spike(int mebibytes) { free(used(malloc(static_cast<size_t>(mebibytes) << 20))); }

FRAME void map_pages(int count) {
  sink = mmap(nullptr, count * size_t{65536}, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

FRAME void overflow(int size) {
  char* block = static_cast<char*>(used(malloc(size)));
  static_cast<volatile char*>(block)[size] = 'x';
  free(block);
}

// A thread that touches that much of its stack, and then waits for ever.
FRAME void fill_stack(int kibibytes) {
  static sem_t filled;
  sem_init(&filled, 0, 0);
  const auto fill = [](void* argument) -> void* {
    const size_t size = *static_cast<int*>(argument) * size_t{1024};
    used(memset(__builtin_alloca(size), 1, size));
    sem_post(&filled);
    for (;;) pause();
  };
  pthread_t thread;
  pthread_create(&thread, nullptr, fill, &kibibytes);
  sem_wait(&filled);
}

// Two to the power of `levels` distinct stacks.
FRAME void branch(int levels) {
  if (levels == 0) {
    sink = malloc(8);
    return;
  }
  branch(levels - 1);
  depth = 1;
  branch(levels - 1);
  depth = 2;
}

FRAME void descend(int levels) {
  levels == 0 ? void(used(malloc(77))) : descend(levels - 1);
  depth = levels;
}
}

FRAME static bool step(std::string_view word, const char* argument) {
  const int number = static_cast<int>(strtol(argument, nullptr, 10));
  if (word == "keep") return keep_blocks(number);
  if (word == "drop") drop_blocks(number);
  if (word == "order") shop::take_orders(number);
  if (word == "churn") churn(number);
  if (word == "spike") spike(number);
  if (word == "map") map_pages(number);
  if (word == "overflow") overflow(number);
  if (word == "spoil") static_cast<volatile char*>(kept[kept_count++] = used(std::malloc(number)))[number] = 0;
  if (word == "stack") fill_stack(number);
  if (word == "branch") branch(number);
  if (word == "descend") descend(number);
  if (word == "raise") raise(number);
  if (word == "exit") exit(number);
  if (word != "ask") return true;

  printf("ready %d\n", getpid());
  char asked[32];
  char digits[32];
  while (fflush(stdout) == 0 && scanf("%31s %31s", asked, digits) == 2) puts(step(asked, digits) ? "done" : "refused");
  return true;
}

int main(int count, char** words) {
  for (int i = 1; i + 1 < count; i += 2) step(words[i], words[i + 1]);
}
