# The heap simulation against real JVMs that are not in Debian.
JAVA8 = "$$(tools/jdk-home 8)/bin/java"
CASES ?= 30
SEED ?= 5000

.PHONY: bench bench-heap vary-heap test-heap-jdks test-jdks
bench: bench-heap
bench-heap: $(NMT)
	tools/heap/bench.py $(NMT) $(JAVA8) $(ARGS)

# Records new cases, and compares the simulation with them.
vary-heap: $(NMT)
	rm -rf $(BUILD)/varied
	tools/heap/vary.py $(JAVA8) $(BUILD)/varied $(SEED) $(CASES)
	tools/heap/compare.py $(NMT) $(BUILD)/varied/oracle.jsonl

test-jdks: test-heap-jdks
test-heap-jdks: $(BUILD)/tests/heap_commands all
	for version in 8 21 25; do tools/jdk-home $$version || exit; done
	NMT_TEST_JDKS='8 21 25' $< '[jvm],[jdk8]'
