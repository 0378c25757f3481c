// Given in LD_AUDIT, this makes the loader start a second libc, and call through it for every name that it binds.
#include <link.h>

#include "mark.h"

unsigned la_version(unsigned version) { return version; }

unsigned la_objopen(struct link_map* module, Lmid_t space, uintptr_t* cookie) {
  free(used(malloc(100)));
  return LA_FLG_BINDTO | LA_FLG_BINDFROM;
}

uintptr_t la_symbind64(Elf64_Sym* symbol, unsigned index, uintptr_t* from, uintptr_t* to, unsigned* flags,
                       const char* name) {
  return symbol->st_value;
}
