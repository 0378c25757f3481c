// Tests tagged [soak] have two sizes: a quick one, and the full one that `make soak` asks for with NMT_SOAK=full.
#pragma once

#include <iostream>
#include <string>
#include <utility>

#include "base/environment.h"

namespace nmt::test {

template <class T>
T soak_size(T quick, T full) {
  return environment_variable("NMT_SOAK") == "full" ? std::move(full) : std::move(quick);
}

// What a full run has measured, or how far it has come.
inline void note_figures(const std::string& text) {
  if (soak_size(false, true)) std::cout << text << '\n' << std::flush;
}

}  // namespace nmt::test
