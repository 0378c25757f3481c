# The heap simulation against a real HotSpot 8, which is not in Debian: JDK8 names one.
JDK8 ?= /opt/nmt-jdks/8
CASES ?= 30
SEED ?= 5000

.PHONY: bench-heap vary-heap
bench-heap: $(NMT)
	tools/heap/bench.py $(NMT) $(JDK8)/bin/java

# Records new cases, and compares the simulation with them.
vary-heap: $(NMT)
	rm -rf $(BUILD)/varied
	tools/heap/vary.py $(JDK8)/bin/java $(BUILD)/varied $(SEED) $(CASES)
	tools/heap/compare.py $(NMT) $(BUILD)/varied/oracle.jsonl
