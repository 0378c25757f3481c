# How sources become objects.
VERSION := 0.1.0
CXXFLAGS ?= -O2 -g1
# GCC takes a reference that comes through a view for a dangling one, and misreads inlined vector growth as a bad free.
GCC_FALSE_ALARMS := -Wno-dangling-reference -Wno-free-nonheap-object
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers \
            $(if $(findstring clang,$(CXX)),,$(GCC_FALSE_ALARMS)) $(if $(WERROR),-Werror)
JDK_HOME ?= $(firstword $(wildcard /usr/lib/jvm/java-17-openjdk-* /usr/lib/jvm/default-java))
# The shared fmt would load a second C++ library, which is a third of the time that the command takes to start.
LANGUAGE := -std=c++23 -DFMT_HEADER_ONLY -Isrc -Iinclude -I$(BUILD)/generated -DNMT_VERSION='"$(VERSION)"' \
            -isystem $(JDK_HOME)/include -isystem $(JDK_HOME)/include/linux

# A record names a binary by its build id, which not every compiler adds unasked.
override LDFLAGS += -Wl,--build-id

# Code that runs inside other programs: no exceptions, no libstdc++ at run time, and TLS that never allocates.
HOST_FOLDERS := src/base src/options src/record src/stack src/track src/jvm preload
HOST_FLAGS := -fPIC -fvisibility=hidden -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-plt \
              -ftls-model=initial-exec -fasynchronous-unwind-tables -fno-stack-protector -U_FORTIFY_SOURCE \
              -ffunction-sections -fdata-sections

sources = $(sort $(shell find $(1) -name '*.cpp' 2>/dev/null))

# Most of a file's compile time goes to the libraries' templates, so a folder as one unit takes a third of the time.
# `make UNIT=file` rebuilds less after an edit, and a build folder that was made so stays so.
UNIT ?= $(if $(wildcard $(BUILD)/obj/src/cli/commands.o),file,folder)
ALONE := $(if $(filter file,$(UNIT)),%,$(addsuffix /%,$(HOST_FOLDERS)) %/main.cpp)
# Trees whose many small folders are one unit together.
WHOLE_TREES := src/heap
unit_of = $(or $(strip $(foreach tree,$(WHOLE_TREES),$(if $(filter $(tree)/%,$(1)),$(tree)/))),$(dir $(1)))
units_of = $(sort $(foreach source,$(1),$(call unit_of,$(source))))
sources_of_unit = $(if $(filter $(WHOLE_TREES),$(1)),$(call sources,$(1)),$(sort $(wildcard $(1)/*.cpp)))
objects_of = $(patsubst %.cpp,%.o,$(filter $(ALONE),$(1))) $(addsuffix folder.o,$(call units_of,$(filter-out $(ALONE),$(1))))
objects = $(addprefix $(BUILD)/obj/,$(call objects_of,$(call sources,$(1))))

$(call objects,$(HOST_FOLDERS)): PART_FLAGS += $(HOST_FLAGS)
# An exported function's frame is where the walk of the host's stack starts, so it has to stay.
$(call objects,preload): PART_FLAGS += -fno-optimize-sibling-calls

# The C++ library's release is asked for, since Clang needs it too. The check empties itself, so it runs once, and only
# when there is something to compile: `sudo make install` may have an older compiler on its PATH.
OLDEST_GCC := 16
GCC_RELEASE = $(lastword $(shell echo _GLIBCXX_RELEASE | $(CXX) -x c++ -include version -E -P -))
CHECK_COMPILER = $(eval CHECK_COMPILER :=)$(if $(shell [ '$(GCC_RELEASE)' -ge $(OLDEST_GCC) ] 2>/dev/null && echo new),, \
    $(error nmt needs GCC $(OLDEST_GCC) or later, or Clang with its libstdc++, and `$(CXX)` is not that. \
            Put one on the PATH, or name it with CXX= and CC=))

COMPILE = $(CHECK_COMPILER)$(CXX) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CXXFLAGS) $(PART_FLAGS) -MMD -MP -c -o $@

$(BUILD)/obj/%.o: %.cpp
	@mkdir -p $(@D)
	@echo "  CXX  $<"
	@$(COMPILE) $<

# The folder's own date changes when a file is added. One file's names would seem to shadow another's.
$(foreach tree,$(WHOLE_TREES),$(eval $(BUILD)/obj/$(tree)/folder.o: $(wildcard $(tree)/*/.)))
$(BUILD)/obj/%/folder.o: %/.
	@mkdir -p $(@D)
	@echo "  CXX  $*"
	@printf '#include "%s"\n' $(filter-out $(ALONE),$(call sources_of_unit,$*)) > $(@:.o=.cpp)
	@$(COMPILE) -iquote . -Wno-shadow $(@:.o=.cpp)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
