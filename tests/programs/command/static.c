// flags: -static
#include <stdio.h>

int main(void) {
  puts("alone");
  return 3;
}
