// The library's own stand-ins for functions that glibc 2.17 lacks. None is exported. Each calls libc's if there is one.
#include <dlfcn.h>
#include <sys/stat.h>

#include <cstring>

#include "base/system.h"
#include "export.h"
#include "stack/loader_list.h"

namespace sys = nmt::sys;

extern "C" {

// Since 2.33.
int stat(const char* path, struct stat* status) noexcept {
  return static_cast<int>(sys::with_errno(sys::call(SYS_newfstatat, AT_FDCWD, path, status, 0)));
}
int fstat(int descriptor, struct stat* status) noexcept {
  return static_cast<int>(sys::with_errno(sys::call(SYS_fstat, descriptor, status)));
}

// Since 2.32.
const char* strerrordesc_np(int error) noexcept {
  const auto in_libc = NMT_NEXT(strerrordesc_np);
  return in_libc != nullptr ? in_libc(error) : std::strerror(error);
}

// Since 2.35. Ours tells only the loader's entry and the start.
int _dl_find_object(void* address, dl_find_object* object) noexcept {
  if (const auto in_libc = NMT_NEXT(_dl_find_object)) return in_libc(address, object);
  object->dlfo_link_map = nmt::stack::search_loader_list(reinterpret_cast<std::uintptr_t>(address));
  if (object->dlfo_link_map == nullptr) return -1;
  object->dlfo_map_start = reinterpret_cast<void*>(object->dlfo_link_map->l_addr);
  return 0;
}
}
