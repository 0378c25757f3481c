# `make bench` measures the tracker beside its peers. `make bench-tracker ARGS='--no-peers python'` runs a part.
BENCH := $(BUILD)/bench
WORKLOADS := tools/bench/workloads

$(BENCH)/churn $(BENCH)/patterns $(BENCH)/many_sites $(BENCH)/many_blocks: $(BENCH)/%: $(WORKLOADS)/%.cpp
	@mkdir -p $(@D)
	$(CXX) -std=c++23 -O2 -g -pthread $< -o $@

$(BENCH)/compile_me.ii: $(WORKLOADS)/compile_me.cpp
	@mkdir -p $(@D)
	g++ -E $< -o $@

$(BENCH)/%.class: $(WORKLOADS)/%.java
	javac -XDignore.symbol.file -d $(@D) $<

# Debian's JDK comes without its sources. The large source tree is the heart of javac itself.
$(BENCH)/javac.files:
	@mkdir -p $(@D)
	ln -sfn "$$(tools/jdk-home 21)" $(@D)/jdk
	cd $(@D) && jdk/bin/jar xf jdk/lib/src.zip jdk.compiler/com/sun/tools/javac/code jdk.compiler/com/sun/tools/javac/comp
	find $(abspath $(@D))/jdk.compiler -name '*.java' > $@

.PHONY: bench bench-tracker bench-redis bench-locks bench-commands bench-scans
bench: bench-tracker bench-redis bench-locks bench-commands bench-scans
bench-tracker: $(LIBNMT) $(addprefix $(BENCH)/,churn patterns compile_me.ii NativeChurn.class Hello.class javac.files)
	@tools/install-packages bench
	@python3 -B tools/bench/bench.py $(BUILD) $(ARGS)

bench-redis: $(LIBNMT)
	@tools/install-packages bench
	@python3 -B tools/bench/redis.py $(BUILD) $(ARGS)

bench-locks: $(LIBNMT) $(BENCH)/churn
	@tools/install-packages bench
	@python3 -B tools/bench/locks.py $(BUILD)

bench-commands: all $(BENCH)/many_sites
	@tools/install-packages bench
	@python3 -B tools/bench/commands.py $(BUILD) $(ARGS)

bench-scans: all $(addprefix $(BENCH)/,many_blocks patterns compile_me.ii)
	@tools/install-packages bench
	@python3 -B tools/bench/scans.py $(BUILD) $(ARGS)
