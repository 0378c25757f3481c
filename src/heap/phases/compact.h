// The full collection: mark, plan, adjust, move.
#pragma once

#include "heap/phases/plan.h"
#include "heap/phases/world.h"

namespace nmt::heap {

// Points every reference at the place that its object is about to have, and rebuilds the cards.
void adjust_references(const World& world, const CompactionPlan& plan);

void move_objects(const World& world, const CompactionPlan& plan);

void mark_and_compact(const World& world, const SlideRules& rules);

}  // namespace nmt::heap
