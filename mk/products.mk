# The library that is preloaded, and the command.
NMT := $(BUILD)/bin/nmt
LIBNMT := $(BUILD)/lib/libnmt.so

TRACKER_OBJECTS := $(call objects,src/base src/options src/record src/stack src/track) $(EMBEDDED)
COMMAND_OBJECTS := $(call objects,src/process src/symbols src/analysis src/render src/heap)
COMMAND_LIBS := -ldw -lelf -lfmt -lncursesw -ltinfo -lz -pthread
# The tracker's demangler, which never allocates, is only in the static part of the C++ library.
COMMAND_LIBS += -lstdc++ -lsupc++

# An archive, so that the command and each test suite take only the parts that they use.
PARTS := $(BUILD)/parts.a
$(PARTS): $(TRACKER_OBJECTS) $(COMMAND_OBJECTS)
	@rm -f $@
	@$(AR) crsT $@ $^

$(LIBNMT): $(call objects,preload src/jvm) $(TRACKER_OBJECTS) $(LIBPTHREAD_STUB) preload/exports.map
	@mkdir -p $(@D)
	@echo "  LINK $@"
	@$(CXX) -shared $(CXXFLAGS) $(LDFLAGS) $(filter %.o %.so,$^) -static-libstdc++ -static-libgcc -o $@ \
	    -Wl,--version-script=preload/exports.map,-soname,libnmt.so,-z,now,-z,defs,-z,nodelete,-z,nodlopen,--gc-sections,--as-needed

$(NMT): $(call objects,src/cli) $(PARTS)
	@mkdir -p $(@D)
	@echo "  LINK $@"
	@$(CXX) $(CXXFLAGS) $(LDFLAGS) $^ $(COMMAND_LIBS) -o $@
