#pragma once

#include "support/product.h"

namespace nmt::test {

// Empty if promtool accepts the text and has nothing to say of its style.
inline std::string promtool_complaints(std::string_view metrics) {
  Process promtool{{"promtool", "check", "metrics"}};
  promtool.send(metrics);
  const Outcome outcome = promtool.finish();
  return outcome.out + outcome.err + (outcome.status == 0 ? "" : "(refused)");
}

}  // namespace nmt::test
