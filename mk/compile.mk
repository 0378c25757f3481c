# How one source file becomes an object.
VERSION := 0.1.0
CXXFLAGS ?= -O2 -g1
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers $(if $(WERROR),-Werror)
JDK_HOME ?= $(firstword $(wildcard /usr/lib/jvm/java-17-openjdk-* /usr/lib/jvm/default-java))
LANGUAGE := -std=c++20 -Isrc -Iinclude -I$(BUILD)/generated -DNMT_VERSION='"$(VERSION)"' \
            -isystem $(JDK_HOME)/include -isystem $(JDK_HOME)/include/linux

# Code that runs inside other programs: no exceptions, no libstdc++ at run time, and TLS that never allocates.
HOST_FOLDERS := src/base src/options src/record src/stack src/track src/jvm preload
HOST_FLAGS := -fPIC -fvisibility=hidden -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-plt \
              -ftls-model=initial-exec -fasynchronous-unwind-tables -fno-stack-protector -U_FORTIFY_SOURCE \
              -ffunction-sections -fdata-sections

sources = $(sort $(shell find $(1) -name '*.cpp' 2>/dev/null))
objects = $(patsubst %.cpp,$(BUILD)/obj/%.o,$(call sources,$(1)))

$(call objects,$(HOST_FOLDERS)): PART_FLAGS += $(HOST_FLAGS)
# An exported function's frame is where the walk of the host's stack starts, so it has to stay.
$(call objects,preload): PART_FLAGS += -fno-optimize-sibling-calls

$(BUILD)/obj/%.o: %.cpp
	@mkdir -p $(@D)
	@echo "  CXX  $<"
	@$(CXX) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CXXFLAGS) $(PART_FLAGS) -MMD -MP -c $< -o $@

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
