// flags: -fno-asynchronous-unwind-tables -g0
// Allocates from a function that has neither an unwind table nor a frame pointer.
#include <stdlib.h>

void* volatile g_kept;

__attribute__((noipa)) void without_table(void) { g_kept = malloc(12345); }

int main(void) { without_table(); }
