# `make sanitize` runs the tracker's lock-free parts under ThreadSanitizer, and the command under AddressSanitizer and
# UBSan. Each has a build of its own.
TSAN := $(BUILD)/tsan
ASAN := $(BUILD)/asan
ASAN_SUITES ?= $(filter analysis command heap heap_commands scan symbols views,$(SUITES))
ASAN_REPORTS := $(abspath $(ASAN))/reports
# Clang instruments several times faster than GCC.
ASAN_CXX ?= clang++-22
ASAN_FLAGS := -O0 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: sanitize sanitize-tracker sanitize-command
sanitize: sanitize-tracker sanitize-command

sanitize-tracker:
	@$(MAKE) --no-print-directory BUILD=$(TSAN) CXXFLAGS='-O1 -g1 -fsanitize=thread -Wno-tsan' $(TSAN)/lock_free
	$(TSAN)/lock_free ''
	$(TSAN)/lock_free '--level summary --category pool0=function:*allocate_by*'
	$(TSAN)/lock_free '--limit total=300k --limit pool1=40k --limit pool2=20k:warn'
	$(TSAN)/lock_free '--quarantine 1m --fail-after 1t'

$(BUILD)/lock_free: $(call objects,tools/sanitize) $(TRACKER_OBJECTS)
	$(CXX) $(CXXFLAGS) $(LDFLAGS) $^ -lstdc++ -lsupc++ -pthread -o $@

# The library and the programs that it tracks stay as they are, since the sanitizer would be their malloc. Reports go
# to files, where a test that expects a failure cannot hide them. The command's own operator delete calls free, which
# is no mismatch, though the sanitizer's nothrow new takes it for one.
sanitize-command: all programs
	@rm -rf $(ASAN_REPORTS) && mkdir -p $(ASAN_REPORTS) && cp -a $(BUILD)/lib $(BUILD)/programs $(ASAN)
	@$(MAKE) --no-print-directory BUILD=$(ASAN) CXX=$(ASAN_CXX) CXXFLAGS='$(ASAN_FLAGS)' WERROR= \
	    --old-file=$(ASAN)/lib/libnmt.so all $(addprefix $(ASAN)/tests/,$(ASAN_SUITES))
	ASAN_OPTIONS=log_path=$(ASAN_REPORTS)/asan:alloc_dealloc_mismatch=0 \
	    UBSAN_OPTIONS=log_path=$(ASAN_REPORTS)/ubsan:print_stacktrace=1 \
	    tools/run-suites $(addprefix $(ASAN)/tests/,$(ASAN_SUITES))
	@! grep -r '' $(ASAN_REPORTS)

# The tracker reads other functions' stack frames, and changes stacks.
ifneq ($(findstring address,$(CXXFLAGS)),)
$(call objects,src/stack src/track): PART_FLAGS += -fno-sanitize=address
$(call objects,tests): PART_FLAGS += -fno-sanitize=all
$(BUILD)/precompiled/tests.h.gch: HEADER_FLAGS += -fno-sanitize=all
endif
