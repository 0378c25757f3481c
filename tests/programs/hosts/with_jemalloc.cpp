// A host that is linked with jemalloc and mixes its functions with malloc's, as redis does.
// flags: -ljemalloc
#include <jemalloc/jemalloc.h>

#include <cstdio>
#include <cstring>
#include <string>

#include "mark.h"

int main() {
  dallocx(used(malloc(100)), 0);
  sdallocx(used(malloc(100)), 100, 0);
  free(used(mallocx(100, MALLOCX_TCACHE_NONE)));
  free(realloc(used(mallocx(100, 0)), 5000));
  auto* const grown = static_cast<char*>(rallocx(strdup("kept"), 5000, 0));
  const char* version = nullptr;
  std::size_t size = sizeof version;
  const std::string text(100, 'x');
  std::printf("%s %d %d %s\n", grown, sallocx(grown, 0) >= 5000,
              mallctl("version", static_cast<void*>(&version), &size, nullptr, 0), text.c_str());
  free(grown);
  leave_mark();
}
