#define INNER in_first
#define LOCALS 16
#include "plugin.h"
