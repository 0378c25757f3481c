// plugins FIRST OTHER: loads and unloads the two in turn, ten times each. FIRST allocates 10 bytes, OTHER 1000, thrice.
#include <dlfcn.h>

#include "case.h"

int main(int argc, char** argv) {
  EXPECT(argc == 3);
  void* previous = NULL;
  int at_same_address = 0;
  for (int round = 0; round < 20; ++round) {
    void* const library = dlopen(argv[1 + round % 2], RTLD_NOW);
    void* (*const allocate)(size_t) = dlsym(library, "plugin_allocate");
    for (int block = 0; block < 3; ++block) KEEP(allocate(round % 2 == 0 ? 10 : 1000));
    at_same_address += allocate == previous;
    previous = allocate;
    dlclose(library);
  }
  EXPECT(at_same_address >= 10);
}
