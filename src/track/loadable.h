// Whether a program that is about to be started would load this library.
#pragma once

#include "track/children.h"

namespace nmt::track {

enum class Reception {
  loads_us,
  ignores_us,  // static, privileged or unknown: it would see variables that nobody removes
  rejects_us,  // of another word size or libc: its loader would complain, or fail
};

// A script is judged by its interpreter.
Reception reception_by(const Executable& program) noexcept;

}  // namespace nmt::track
