#include <nmt/nmt.h>
#include <stdio.h>

int main(void) { return puts(nmt_category_named("cache") != NMT_NO_CATEGORY ? "tracked" : "alone") < 0; }
