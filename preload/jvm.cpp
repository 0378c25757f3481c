// Lets the tracker see inside a JVM.
#include "jvm/hotspot.h"
#include "track/gate.h"
#include "track/runtime.h"

namespace {

// A program that is linked with libjvm has run its constructors already.
[[gnu::constructor]] void look_for_jvm() noexcept {
  const nmt::track::Visit visit;
  nmt::track::g_recognise_runtime = nmt::jvm::recognise;
  for (nmt::stack::Module* module = nmt::stack::newest_module(); module != nullptr; module = module->older) {
    if (module->loader_entry != nullptr) nmt::jvm::recognise(*module);
  }
}

}  // namespace
