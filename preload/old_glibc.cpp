// The library's own stand-ins for functions that glibc 2.12 lacks. None is exported.
#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include <cstring>
#include <ctime>

#include "base/system.h"
#include "export.h"
#include "stack/loader_list.h"
#include "track/environment.h"

namespace sys = nmt::sys;

namespace {

void* libc_export(std::string_view name) noexcept {
  const link_map* const libc = nmt::stack::libc_loader_entry();
  return libc != nullptr ? nmt::stack::address_of_export(*libc, name) : nullptr;
}
#define NMT_IN_LIBC(function) (::nmt::preload::next<&(function), libc_export>(#function))

// The kernel put the auxiliary vector after the arguments and the environment. Each unsetenv leaves a null between.
const Elf64_auxv_t* auxiliary_vector() noexcept {
  const auto arguments = nmt::track::environment::arguments();
  char* const* word = arguments.data() + arguments.size() + 1;
  while (*word != nullptr) ++word;
  while (*word == nullptr) ++word;
  return reinterpret_cast<const Elf64_auxv_t*>(word);
}

}  // namespace

extern "C" {

// It has had a new version since 2.14. Under its own name, the compiler would turn the memmove back into a memcpy.
void* copy_bytes(void* to, const void* from, std::size_t size) noexcept asm("memcpy");
void* copy_bytes(void* to, const void* from, std::size_t size) noexcept { return std::memmove(to, from, size); }

// Since 2.16.
unsigned long getauxval(unsigned long type) noexcept {
  if (const auto in_libc = NMT_IN_LIBC(getauxval)) return in_libc(type);
  const Elf64_auxv_t* entry = auxiliary_vector();
  while (entry->a_type != type && entry->a_type != AT_NULL) ++entry;
  return entry->a_un.a_val;
}

// In librt before 2.17.
int clock_gettime(clockid_t clock, timespec* time) noexcept {
  if (const auto in_libc = NMT_IN_LIBC(clock_gettime)) return in_libc(clock, time);
  return static_cast<int>(sys::with_errno(sys::call(SYS_clock_gettime, clock, time)));
}

// Since 2.32.
const char* strerrordesc_np(int error) noexcept {
  const auto in_libc = NMT_IN_LIBC(strerrordesc_np);
  return in_libc != nullptr ? in_libc(error) : std::strerror(error);
}

// Since 2.33.
int stat(const char* path, struct stat* status) noexcept {
  return static_cast<int>(sys::with_errno(sys::call(SYS_newfstatat, AT_FDCWD, path, status, 0)));
}
int fstat(int descriptor, struct stat* status) noexcept {
  return static_cast<int>(sys::with_errno(sys::call(SYS_fstat, descriptor, status)));
}

// Since 2.35. Ours tells only the loader's entry and the start.
int _dl_find_object(void* address, dl_find_object* object) noexcept {
  if (const auto in_libc = NMT_IN_LIBC(_dl_find_object)) return in_libc(address, object);
  object->dlfo_link_map = nmt::stack::search_loader_list(reinterpret_cast<std::uintptr_t>(address));
  if (object->dlfo_link_map == nullptr) return -1;
  object->dlfo_map_start = reinterpret_cast<void*>(object->dlfo_link_map->l_addr);
  return 0;
}
}
