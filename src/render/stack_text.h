// Stacks for people. All text from here is printable.
#pragma once

#include <limits>
#include <string>

#include "analysis/stacks.h"
#include "render/terminal.h"
#include "symbols/names.h"

namespace nmt::render {

using symbols::short_name;

// For where several names share a line: without parameters, and without a Java class's package.
std::string brief_name(const analysis::Frame& frame);

// "load_user (users.c:88)", or with the library where the line is unknown.
std::string frame_text(const analysis::Frame& frame);

// "copy_name (names.c:41) < load_user < main" in at most `width` columns. It passes over the C++ library's
// frames, and leaves out libc's start-up frames.
std::string stack_line(const analysis::Stack& stack, std::size_t width);

// One frame a line. With a `most`, it leaves out start-up frames, folds the insides of the C++ library and the JVM,
// and counts the frames past that many.
void print_stack(const Terminal& terminal, const analysis::Stack& stack, std::size_t indent = 4,
                 std::size_t most = std::numeric_limits<std::size_t>::max());

}  // namespace nmt::render
