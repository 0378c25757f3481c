// Native code that drops references to Python's objects, for ctypes.PyDLL to load.
#include <stddef.h>

void* PyBytes_FromStringAndSize(const char* text, ptrdiff_t size);

int encode_name(void) { return PyBytes_FromStringAndSize(NULL, 200) != NULL; }

int encode_address(void) { return PyBytes_FromStringAndSize(NULL, 250) != NULL; }
