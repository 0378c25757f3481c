// What nmt knows about CPython, whose interpreter allocates on behalf of its extensions.
#pragma once

#include "analysis/profile.h"

namespace nmt::analysis {

// By the file's name: python3.11, libpython3.13t.so.1.0.
bool is_python_interpreter(std::string_view module);

// The loop that runs Python code. What is allocated inside it is that code's, whoever called it.
bool runs_python_code(const Frame& frame);

// Adds a blind spot if the interpreter keeps small objects in pools of its own.
void note_python_pools(Profile& profile);

}  // namespace nmt::analysis
