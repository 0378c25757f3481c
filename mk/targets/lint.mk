# `make -j2 tidy` runs clang-tidy on every folder, and `make tidy/src/base` on one. A folder's sources are read as one
# unit, since parsing the libraries' headers is nearly all of the cost. Test programs each have a main and go alone.
TIDY_FOLDERS := $(patsubst %/,%,$(call units_of,$(filter-out tests/programs/% tests/data/%,$(call sources,src preload tests))))
TIDY_PROGRAMS := $(PROGRAM_SOURCES) $(shell find tools tests/data -name '*.c' -o -name '*.cpp')
TIDY := clang-tidy-22 --quiet --config-file=.clang-tidy --header-filter='^($(CURDIR)/)?(src|preload|include|tests|tools)/'

.PHONY: tidy
tidy: $(addprefix tidy/,$(TIDY_FOLDERS) $(TIDY_PROGRAMS))

$(addprefix tidy/,$(TIDY_FOLDERS)): tidy/%: $(GENERATED)
	@mkdir -p $(BUILD)/tidy/$*
	@echo "  TIDY $*"
	@printf '#include "$(CURDIR)/%s"\n' $(call sources_of_unit,$*) > $(BUILD)/tidy/$*/unit.cpp
	@$(TIDY) $(BUILD)/tidy/$*/unit.cpp -- $(LANGUAGE) $(TEST_FLAGS) -w -fdelayed-template-parsing

$(addprefix tidy/,$(TIDY_PROGRAMS)): tidy/%:
	@echo "  TIDY $*"
	@$(TIDY) $* -- $(if $(filter %.cpp,$*),$(LANGUAGE)) -D_GNU_SOURCE -Iinclude -Itests/programs -w

tidy/tests/data/symbols/places.cpp: LANGUAGE += -DVARIANT=1
