// A JVM that nmt does not know: it takes 8 MiB of pages and 1 MiB of blocks, and then fails to start. With
// LIKE_HOTSPOT set it has HotSpot's tables for debuggers, and nothing in them.
#include <stdlib.h>
#include <sys/mman.h>

const void* gHotSpotVMStructs;
const void* gHotSpotVMTypes;
void* volatile g_kept;

int JNI_CreateJavaVM(void) {
  static const void* const kEmptyTable[8];
  if (getenv("LIKE_HOTSPOT") != NULL) gHotSpotVMStructs = gHotSpotVMTypes = (const void*)kEmptyTable;
  g_kept = mmap(NULL, 8 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  g_kept = malloc(1 << 20);
  return -1;
}
