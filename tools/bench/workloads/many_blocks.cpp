// Holds COUNT small blocks in one list until its input closes.
//
//   many_blocks COUNT ordered|shuffled
//
// A shuffled list is the worst case for a scan: each step waits for memory that no cache holds.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string_view>
#include <utility>
#include <vector>

struct Node {
  Node* next;
};

Node* g_first;

int main(int /*argc*/, char** argv) {
  std::vector<Node*> nodes(std::strtoul(argv[1], nullptr, 10));
  for (Node*& node : nodes) node = new Node;
  if (std::string_view{argv[2]} == "shuffled") std::ranges::shuffle(nodes, std::mt19937_64{1});
  for (Node* node : nodes) node->next = std::exchange(g_first, node);
  nodes = std::vector<Node*>{};
  std::puts("ready");
  std::fflush(stdout);
  while (std::getchar() != EOF) continue;
}
