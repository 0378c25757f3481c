# Each folder of tests/ is one Catch2 program, build/tests/FOLDER, except for the support code and the programs that
# the tests run. `make test-FOLDER ARGS='[tag]'` runs one suite.
SUITES := $(filter-out support programs data,$(notdir $(patsubst %/,%,$(wildcard tests/*/))))
TEST_FLAGS := -Itests -DNMT_SOURCE_DIR='"$(CURDIR)"' -DNMT_BUILD_DIR='"$(abspath $(BUILD))"'
TEST_OPTIMISATION := -O0 -g0
$(call objects,tests): PART_FLAGS += $(TEST_FLAGS) $(TEST_OPTIMISATION)

# tests/programs/DIR/NAME.c or .cpp becomes build/programs/DIR/NAME; a libNAME source becomes libNAME.so.
# They are built as real programs are: optimised, without frame pointers. A line `// flags: ...` adds to that.
PROGRAM_SOURCES := $(shell find tests/programs -name '*.c' -o -name '*.cpp' 2>/dev/null)
program = $(patsubst tests/%,$(BUILD)/%,$(basename $(1)))$(if $(filter lib%,$(notdir $(1))),.so)
PROGRAMS := $(foreach source,$(PROGRAM_SOURCES),$(call program,$(source)))

define program_rule
$(call program,$(1)): $(1) $(wildcard $(dir $(1))*.h tests/programs/*.h include/nmt/*)
	@mkdir -p $$(@D)
	@echo "  CC   $(1)"
	@$(if $(filter %.c,$(1)),$(CC),$(CXX) -std=c++23) -O2 -g -D_GNU_SOURCE -Wall $(if $(WERROR),-Werror) -pthread \
	    -Iinclude -Itests/programs $(if $(filter lib%,$(notdir $(1))),-shared -fPIC) $(1) -o $$@ \
	    $$$$(sed -n 's|^// flags: ||p' $(1))
endef
$(foreach source,$(PROGRAM_SOURCES),$(eval $(call program_rule,$(source))))

define suite_rule
$(BUILD)/tests/$(1): $(call objects,tests/$(1) tests/support) $(PARTS)
	@mkdir -p $$(@D)
	@echo "  LINK $$@"
	@$(CXX) $(CXXFLAGS) $(LDFLAGS) $$^ $(COMMAND_LIBS) -o $$@
.PHONY: test-$(1)
test-$(1): $(BUILD)/tests/$(1) all programs
	$(BUILD)/tests/$(1) $$(ARGS)
endef
$(foreach suite,$(SUITES),$(eval $(call suite_rule,$(suite))))

.PHONY: programs suites test
programs: $(PROGRAMS)
suites: $(addprefix $(BUILD)/tests/,$(SUITES))
test: all programs suites
	@tools/run-suites $(addprefix $(BUILD)/tests/,$(filter-out soak,$(SUITES)))
