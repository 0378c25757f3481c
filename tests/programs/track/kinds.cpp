// Allocations for categories to tell apart. Each size is a power of two of its own, so a sum says which were counted.
// flags: -fno-builtin
#include <dirent.h>
#include <dlfcn.h>
#include <sys/mman.h>

#include <cstdarg>
#include <new>
#include <string>
#include <thread>

#include "case.h"
#include "nmt/nmt.h"

FRAME void take(size_t size) { KEEP(malloc(size)); }

namespace store {
struct Cache {
  [[gnu::noinline]] void insert(int size) const {
    take(size);
    KEEP(this);
  }
};
template <class T>
[[gnu::noinline]] T* make() {
  return static_cast<T*>(kept(new T));
}
}  // namespace store

namespace {

struct alignas(512) Line {
  char bytes[512];
};

// The compiler is free to clone this one, under a name with a suffix.
[[gnu::noinline]] void parse_header(size_t size, int /*unused*/) {
  take(size);
  KEEP(0);
}

FRAME void parse_request() {
  parse_header(1, 0);
  take(2);
  store::Cache{}.insert(4);
  KEEP(mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  KEEP(0);
}

FRAME void open_file() { KEEP(fopen("/dev/null", "r")); }
FRAME void load_library(const char* name) { KEEP(dlopen(name, RTLD_NOW)); }
FRAME char* format(const char* pattern, ...) {
  char* text = nullptr;
  va_list arguments;
  va_start(arguments, pattern);
  EXPECT(vasprintf(&text, pattern, arguments) > 0);
  va_end(arguments);
  return text;
}
FRAME void get_from_libc() {
  char* text = nullptr;
  EXPECT(asprintf(&text, "%d", 123) == 3);
  KEEP(strdup("1234567"));
  KEEP(realpath("/", nullptr));
  KEEP(canonicalize_file_name("/"));
  KEEP(format("%d", 123));
  EXPECT(sscanf("word", "%ms", &text) == 1);
  dirent** entries = nullptr;
  EXPECT(scandir("/", &entries, nullptr, nullptr) > 0);
}

// Twice, so that each stack is both walked and recalled.
void rules(char** /*arguments*/) {
  for (size_t round = 0; round < number("2"); ++round) {
    parse_request();
    take(8);
    store::Cache{}.insert(16);
    KEEP(store::make<Line>());
  }
}

void runtime(char** arguments) {
  nmt_set_category(nmt_category_named(arguments[0]));
  open_file();
  load_library("libz.so.1");
  get_from_libc();
}

void scopes(char** /*arguments*/) {
  for (const char* name : {"first", "second", "first"}) {
    const nmt::CategoryScope scope{name};
    take(1);
  }
  const nmt::CategoryScope outer{"outer"};
  take(2);
  try {
    const nmt::CategoryScope inner{"direct"};
    take(4);
    throw 0;
  } catch (int) {
    take(8);
  }
  parse_header(16, 0);
  nmt_set_category(NMT_NO_CATEGORY);
  std::thread other{[] {
    const nmt::CategoryScope scope{"other"};
    take(32);
  }};
  other.join();
}

void names(char** /*arguments*/) {
  for (const char* name : {"", "two words", "total", "tracker", "a2345678901234567890123456789012"}) {
    EXPECT(nmt_category_named(name) == NMT_NO_CATEGORY);
  }
  EXPECT(nmt_category_named(nullptr) == NMT_NO_CATEGORY);
  nmt_set_category(1000);
  EXPECT(nmt_set_category(NMT_NO_CATEGORY) == NMT_NO_CATEGORY);
  int made = 0;
  while (nmt_category_named(std::to_string(made).c_str()) != NMT_NO_CATEGORY) ++made;
  printf("%d\n", made);
}

void operators(char** /*arguments*/) {
  static int handled = 0;
  const nmt::CategoryScope scope{"pool"};
  KEEP(new char[100]);
  delete static_cast<Line*>(kept(new Line));
  EXPECT(reinterpret_cast<uintptr_t>(kept(new Line[2])) % alignof(Line) == 0);
  EXPECT(kept(new (std::nothrow) char[MIB]) == nullptr);
  std::set_new_handler([] { ++handled, std::set_new_handler(nullptr); });
  try {
    KEEP(new char[MIB]);
  } catch (const std::bad_alloc&) {
    ++handled;
  }
  EXPECT(handled == 2);
}

}  // namespace

MAIN_WITH_MODES(MODE(rules), MODE(runtime), MODE(scopes), MODE(names), MODE(operators))
