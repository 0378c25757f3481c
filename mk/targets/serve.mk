# The program that `nmt serve` executes; src/cli/serve.cpp says why it stands apart.
NMT_SERVE := $(BUILD)/libexec/nmt/nmt-serve

$(NMT_SERVE): $(call objects,src/serve) $(PARTS)
	@mkdir -p $(@D)
	@echo "  LINK $@"
	@$(CXX) $(CXXFLAGS) $(LDFLAGS) $^ $(COMMAND_LIBS) -lcpp-httplib -o $@

# The library's classes must have the members here that they were built with.
$(call objects,src/serve): PART_FLAGS += $(shell pkg-config --cflags cpp-httplib)

all: $(NMT_SERVE)
