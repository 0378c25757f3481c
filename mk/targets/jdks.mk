# `make test` runs tests/jvm on the JDK that the build uses. `make test-jdks` runs it on others, from conda-forge.
JDKS ?= 8 21 25

$(call objects,tests/jvm tests/hosts) tidy/tests/jvm tidy/tests/hosts: LANGUAGE += -DNMT_JDK_HOME='"$(JDK_HOME)"'
$(BUILD)/programs/jvm/%: export CPATH = $(JDK_HOME)/include:$(JDK_HOME)/include/linux

.PHONY: test-jdks
test-jdks: all $(filter $(BUILD)/programs/jvm/%,$(PROGRAMS)) $(BUILD)/tests/jvm
	@set -e; suites=; for version in $(JDKS); do \
	    suites="$$suites NMT_TEST_JDK=$$(tools/jdk-home $$version),$(BUILD)/tests/jvm"; \
	done; tools/run-suites $$suites
