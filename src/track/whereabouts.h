// Facts about where the process runs, from which the command can tell afterwards what killed it.
#pragma once

namespace nmt::track {

// Call it on the side stack.
void note_whereabouts() noexcept;

}  // namespace nmt::track
