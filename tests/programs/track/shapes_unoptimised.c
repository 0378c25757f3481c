// flags: -O0
#include "shapes.h"
