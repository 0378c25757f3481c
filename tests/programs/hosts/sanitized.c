// A host whose sanitizer insists on being the first library.
// flags: -fsanitize=address
#include <stdio.h>

#include "mark.h"

int main(void) {
  leave_mark();
  puts("ran");
}
