// flags: -fno-omit-frame-pointer -no-pie
#include "shapes.h"
