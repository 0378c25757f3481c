// C++ for a C host to load.
#include <pthread.h>

#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>

#include "mark.h"

namespace {

struct Farewell {
  ~Farewell() { std::puts("a destructor ran"); }
};

}  // namespace

extern "C" void* throw_and_exit(void* /*argument*/) {
  thread_local const Farewell of_thread;
  const Farewell of_frame;
  try {
    throw std::runtime_error(std::string(100, 'x'));
  } catch (const std::exception& error) {
    std::puts(error.what());
  }
  try {
    ::operator delete(used(::operator new(std::size_t{1} << 50)));
  } catch (const std::bad_alloc& error) {
    std::puts(error.what());
  }
  pthread_exit(nullptr);
}
