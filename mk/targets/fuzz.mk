# `make fuzz-record` fuzzes the record reader, starting from a real record. Inputs and crashes stay in build/fuzz.
FUZZ := $(BUILD)/fuzz
FUZZ_SECONDS ?= 60
SANITIZERS := address,undefined -fno-sanitize-recover=all

.PHONY: fuzz-record
fuzz-record: all $(BUILD)/programs/command/holder
	@$(MAKE) --no-print-directory BUILD=$(FUZZ) CXX=clang++-22 CXXFLAGS='-O1 -g1 -fsanitize=fuzzer-no-link,$(SANITIZERS)' \
	    $(FUZZ)/record_fuzzer
	@mkdir -p $(FUZZ)/corpus
	$(NMT) run --quiet -o $(FUZZ)/corpus/seed -- $(BUILD)/programs/command/holder keep 3 map 2 churn 9
	$(FUZZ)/record_fuzzer -max_total_time=$(FUZZ_SECONDS) -timeout=10 -artifact_prefix=$(FUZZ)/ $(FUZZ)/corpus

$(BUILD)/record_fuzzer: $(call objects,tools/fuzz $(addprefix src/,base options record process symbols analysis))
	$(CXX) $(CXXFLAGS) -fsanitize=fuzzer $^ $(COMMAND_LIBS) -o $@
