// The tests build this in several ways. `place()` returns a return address from inside two inlined calls.
__attribute__((noinline)) static void* return_address() { return __builtin_return_address(0); }

void* volatile seen;

namespace outer {
namespace {

struct Finder {
  __attribute__((always_inline)) void innermost() { seen = return_address(); }  // line 10
};

}  // namespace

__attribute__((always_inline)) inline void middle(int) {
  Finder{}.innermost();  // line 16
}

__attribute__((noinline)) void holder(long) {
  middle(1);  // line 20
}

}  // namespace outer

extern "C" void* place() {
  outer::holder(VARIANT);
  return seen;
}
