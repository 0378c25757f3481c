// Reservations of a libjvm without function names. Each is first placed by how far the VM has started, and moved once
// the VM's own structures show what it holds.
#pragma once

#include "jvm/memory.h"
#include "jvm/reservations.h"

namespace nmt::jvm {

// Call on the side stack. The first call turns the other two on.
Purpose guess_purpose() noexcept;

void note_reservation(stack::Bounds reserved) noexcept;
void reclassify_reservations(track::ThreadState& thread) noexcept;

}  // namespace nmt::jvm
