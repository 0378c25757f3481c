# The heap simulation against real JVMs that are not in Debian.
JAVA8 = "$$(tools/jdk-home 8)/bin/java"
CASES ?= 30
SEED ?= 5000

.PHONY: bench bench-heap vary-heap
bench: bench-heap
bench-heap: $(NMT)
	tools/heap/bench.py $(NMT) $(JAVA8) $(ARGS)

# Records new cases, and compares the simulation with them.
vary-heap: $(NMT)
	rm -rf $(BUILD)/varied
	tools/heap/vary.py $(JAVA8) $(BUILD)/varied $(SEED) $(CASES)
	tools/heap/compare.py $(NMT) $(BUILD)/varied/oracle.jsonl
