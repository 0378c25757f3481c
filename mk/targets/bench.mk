# `make bench` measures the tracker beside its peers. `make bench-tracker ARGS='--no-peers python'` runs a part.
BENCH := $(BUILD)/bench
WORKLOADS := tools/bench/workloads

$(BENCH)/churn $(BENCH)/patterns $(BENCH)/many_sites: $(BENCH)/%: $(WORKLOADS)/%.cpp
	@mkdir -p $(@D)
	$(CXX) -std=c++20 -O2 -g -pthread $< -o $@

$(BENCH)/compile_me.ii: $(WORKLOADS)/compile_me.cpp
	@mkdir -p $(@D)
	g++ -E $< -o $@

$(BENCH)/NativeChurn.class: $(WORKLOADS)/NativeChurn.java
	javac -XDignore.symbol.file -d $(@D) $<

.PHONY: bench bench-tracker bench-commands
bench: bench-tracker bench-commands
bench-tracker: $(LIBNMT) $(addprefix $(BENCH)/,churn patterns compile_me.ii NativeChurn.class)
	@tools/install-packages bench
	@python3 -B tools/bench/bench.py $(BUILD) $(ARGS)

bench-commands: all $(BENCH)/many_sites
	@tools/install-packages bench
	@python3 -B tools/bench/commands.py $(BUILD) $(ARGS)
