// Loses blocks in the functions named lose_*, and keeps those of keep_* in every place where a pointer can be.
//
//   pointers [keep-only | undisputed] [STATUS | _exit | quick_exit]
//
// `undisputed` leaves out the cases that valgrind judges otherwise.
// It prints "ready PID", and exits when its input closes.
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#define FRAME extern "C" __attribute__((noipa))

namespace {

[[gnu::always_inline]] inline void* used(void* block) {
  asm volatile("" : : "r"(block) : "memory");
  return block;
}
[[gnu::always_inline]] inline void* take(size_t size) { return used(calloc(1, size)); }
[[gnu::always_inline]] inline void store(void* memory, size_t slot, void* pointer) {
  static_cast<void* volatile*>(memory)[slot] = pointer;
}

void* map_page(int sharing) {
  return used(mmap(nullptr, 4096, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0));
}

void* volatile g_places[8];
thread_local void* volatile t_place;
sem_t g_parked;
bool g_has_disputed;

[[gnu::noipa]] void wipe_stack() {
  char area[32 << 10];
  used(memset(area, 0, sizeof area));
}

pthread_t start(void* (*routine)(void*)) {
  pthread_t thread;
  pthread_create(&thread, nullptr, routine, nullptr);
  return thread;
}

}  // namespace

FRAME void lose_plain() { take(100); }
FRAME void lose_empty() { take(0); }
FRAME void lose_aligned() { used(aligned_alloc(4096, 8192)); }
FRAME void lose_large() {
  for (const size_t size : {5 << 20, 40 << 20}) used(malloc(size));
}
FRAME void lose_grown() { used(realloc(take(10), 3000)); }

FRAME void* lose_tail(void* next) {
  void* const node = take(32);
  store(node, 0, next);
  return node;
}
FRAME void lose_list() {
  void* tail = nullptr;
  for (int i = 0; i < 9; ++i) tail = lose_tail(tail);
  store(take(48), 0, tail);
}

FRAME void lose_cycle() {
  void* nodes[3];
  for (void*& node : nodes) node = take(24);
  for (int i = 0; i < 3; ++i) store(nodes[i], 0, nodes[(i + 1) % 3]);
}

FRAME void lose_with_freed_owner() {
  void* const owner = take(600);
  store(owner, 5, take(200));
  free(owner);
}

// The next owner of the memory never writes where the pointer was.
FRAME void lose_with_recycled_owner() {
  void* const owner = take(700);
  store(owner, 5, take(210));
  free(owner);
  g_places[0] = malloc(700);
}

FRAME void lose_with_shrunk_owner() {
  void* const owner = take(56);
  store(owner, 6, take(220));
  g_places[1] = realloc(owner, 48);
}

FRAME void lose_with_unmapped_owner() {
  void* const page = map_page(MAP_PRIVATE);
  store(page, 0, take(230));
  munmap(page, 4096);
}

// A pointer to a freed block is left over, and the next block of that size would get its address.
FRAME void lose_behind_dangling_pointer() {
  g_places[2] = malloc(1500);
  free(g_places[2]);
  used(malloc(1500));
}

FRAME void* lose_with_ended_thread(void*) {
  void* volatile local = take(240);
  if (g_has_disputed) t_place = take(250);
  return used(local) ? nullptr : &g_parked;
}

FRAME void keep_in_global() { g_places[3] = take(1001); }
FRAME void keep_by_interior_pointer() { g_places[4] = static_cast<char*>(take(1002)) + 800; }
FRAME void keep_empty() { g_places[5] = take(0); }
FRAME void keep_in_block() { store(g_places[3], 0, take(1003)); }
FRAME void keep_in_tls() { t_place = take(1004); }
FRAME void keep_in_mapping() { store(map_page(MAP_PRIVATE), 7, take(1005)); }
FRAME void keep_in_shared_mapping() { store(map_page(MAP_SHARED), 7, take(1006)); }

FRAME void keep_in_read_only_mapping() {
  void* const page = map_page(MAP_PRIVATE);
  store(page, 0, take(1007));
  mprotect(page, 4096, PROT_READ);
}

FRAME void keep_under_key() {
  pthread_key_t key;
  pthread_key_create(&key, nullptr);
  pthread_setspecific(key, take(1008));
}

// The pointer is past the count, which is all that the block holds.
FRAME void keep_empty_array() {
  struct Element {
    ~Element() { used(this); }
  };
  g_places[6] = new Element[0];
}

FRAME void* keep_on_waiting_stack(void*) {
  void* volatile local = take(1009);
  t_place = take(1010);
  sem_post(&g_parked);
  while (local != nullptr) pause();
  return nullptr;
}

FRAME void* keep_in_register(void*) {
  void* held = take(1011);
  asm volatile("" : "+r"(held));
  wipe_stack();
  sem_post(&g_parked);
  for (;; pause()) asm volatile("" : "+r"(held));
}

static ucontext_t g_caller, g_coroutine;
FRAME void keep_on_coroutine() {
  void* volatile local = take(1012);
  swapcontext(&g_coroutine, &g_caller);
  free(local);
}
FRAME void keep_coroutine_stack() {
  getcontext(&g_coroutine);
  g_coroutine.uc_stack = {take(64 << 10), 0, 64 << 10};
  makecontext(&g_coroutine, keep_on_coroutine, 0);
  swapcontext(&g_caller, &g_coroutine);
}

FRAME void run_all_that_keep() {
  for (auto keep : {keep_in_global, keep_by_interior_pointer, keep_empty, keep_in_block, keep_in_tls, keep_in_mapping,
                    keep_in_shared_mapping, keep_under_key, keep_coroutine_stack}) {
    keep();
  }
  if (g_has_disputed) keep_in_read_only_mapping(), keep_empty_array();
  for (auto keep : {keep_on_waiting_stack, keep_in_register}) {
    start(keep);
    sem_wait(&g_parked);
  }
}

FRAME void run_all_that_lose() {
  pthread_join(start(lose_with_ended_thread), nullptr);
  if (g_has_disputed) lose_large();
  for (auto lose :
       {lose_plain, lose_empty, lose_aligned, lose_grown, lose_list, lose_cycle, lose_with_freed_owner,
        lose_with_recycled_owner, lose_with_shrunk_owner, lose_with_unmapped_owner, lose_behind_dangling_pointer}) {
    lose();
  }
}

int main(int argc, char** argv) {
  const std::string_view ending = argv[argc - 1];
  g_has_disputed = ending != "undisputed";
  sem_init(&g_parked, 0, 0);
  run_all_that_keep();
  if (argc == 1 || std::string_view{argv[1]} != "keep-only") run_all_that_lose();
  wipe_stack();
  printf("ready %d\n", getpid());
  fflush(stdout);
  // getchar would allocate a buffer, before or after the scan.
  for (char byte = 0; read(STDIN_FILENO, &byte, 1) > 0;) continue;
  if (ending == "fork" && fork() == 0) return 0;
  if (ending == "fork") wait(nullptr);
  if (ending == "_exit") _exit(0);
  if (ending == "quick_exit") quick_exit(0);
  printf("flushed at exit\n");
  return static_cast<int>(strtol(ending.data(), nullptr, 10));
}
