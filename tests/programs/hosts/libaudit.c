// Given in LD_AUDIT, this makes the loader start a second libc, and call through it for every name that it binds.
#include <link.h>

#include "mark.h"

unsigned la_version(unsigned version) { return version; }

unsigned la_objopen(struct link_map*, Lmid_t, uintptr_t*) {
  free(used(malloc(100)));
  return LA_FLG_BINDTO | LA_FLG_BINDFROM;
}

uintptr_t la_symbind64(Elf64_Sym* symbol, unsigned, uintptr_t*, uintptr_t*, unsigned*, const char*) {
  return symbol->st_value;
}
