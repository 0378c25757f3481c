# The libraries' headers are parsed once for the command and once for the tests, not again for each folder. clang-tidy
# reads the sources without these, so each file still has to include what it uses.
COMMON_HEADERS := algorithm chrono cmath filesystem functional map memory optional ranges set span string unordered_map \
                  vector fmt/format.h nlohmann/json.hpp
PRECOMPILE := $(CXX) $(LANGUAGE) $(CPPFLAGS) $(CXXFLAGS) -x c++-header

$(BUILD)/precompiled/command.h: HEADERS := $(COMMON_HEADERS)
$(BUILD)/precompiled/tests.h: HEADERS := $(COMMON_HEADERS) random regex thread catch2/catch.hpp
$(BUILD)/precompiled/tests.h.gch: HEADER_FLAGS := $(TEST_OPTIMISATION)

$(BUILD)/precompiled/%.h:
	@mkdir -p $(@D)
	@printf '#include <%s>\n' $(HEADERS) > $@

$(BUILD)/precompiled/%.h.gch: $(BUILD)/precompiled/%.h
	@echo "  CXX  $<"
	@$(CHECK_COMPILER)$(PRECOMPILE) $(HEADER_FLAGS) $< -o $@

# $(1) names the header, and $(2) the objects that start from it.
define start_from
$(2): PART_FLAGS += -include $(BUILD)/precompiled/$(1).h
$(2): | $(BUILD)/precompiled/$(1).h.gch
endef
$(eval $(call start_from,command,$(COMMAND_OBJECTS) $(call objects,src/cli tools/manual)))
$(eval $(call start_from,tests,$(filter-out %/main.o,$(call objects,$(addprefix tests/,support $(SUITES))))))
