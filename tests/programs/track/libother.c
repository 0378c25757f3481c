#define INNER in_other
#define LOCALS 80
#include "plugin.h"
