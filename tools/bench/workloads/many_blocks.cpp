// Holds COUNT small blocks until its input closes.
//
//   many_blocks COUNT list|shuffled-tree|shuffled-list
//
// A shuffled list is the worst case for a scan: each step waits for memory that no cache holds.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string_view>
#include <vector>

void* g_first;

int main(int /*argc*/, char** argv) {
  const std::string_view shape = argv[2];
  const std::size_t children = shape.ends_with("tree") ? 2 : 1;
  std::vector<void**> nodes(std::strtoul(argv[1], nullptr, 10));
  for (void**& node : nodes) node = new void*[children]{};
  if (shape.starts_with("shuffled")) std::ranges::shuffle(nodes, std::mt19937_64{1});
  for (std::size_t i = 0; i + 1 < nodes.size(); ++i)
    nodes[i / children][i % children] = static_cast<void*>(nodes[i + 1]);
  g_first = static_cast<void*>(nodes.front());
  nodes = std::vector<void**>{};
  std::puts("ready");
  std::fflush(stdout);
  while (std::getchar() != EOF) continue;
}
