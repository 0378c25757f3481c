# `make test` runs tests/jvm on the JDK that the build uses. `make test-jdks` runs it on others, from conda-forge,
# and holds the heap commands to them too.
JDKS ?= 8 21 25
# The other cases are about the command's text, which is the same on any JDK.
BY_VERSION := '[categories],[ceiling],[stacks],the report sets*,without their flags*'

$(call objects,tests/jvm tests/hosts) tidy/tests/jvm tidy/tests/hosts: LANGUAGE += -DNMT_JDK_HOME='"$(JDK_HOME)"'
$(BUILD)/programs/jvm/%: export CPATH = $(JDK_HOME)/include:$(JDK_HOME)/include/linux

.PHONY: test-jdks
test-jdks: all $(filter $(BUILD)/programs/jvm/%,$(PROGRAMS)) $(BUILD)/tests/jvm $(BUILD)/tests/heap_commands
	@set -e; for version in $(JDKS); do \
	    home=$$(tools/jdk-home $$version); set -- "$$@" "NMT_TEST_JDK='$$home' $(BUILD)/tests/jvm $(BY_VERSION)"; \
	done; tools/run-suites "$$@" "NMT_TEST_JDKS='$(JDKS)' $(BUILD)/tests/heap_commands [jvm],[jdk8]"
