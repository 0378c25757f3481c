# The library that is preloaded, and the command.
NMT := $(BUILD)/bin/nmt
LIBNMT := $(BUILD)/lib/libnmt.so

TRACKER_OBJECTS := $(call objects,src/base src/options src/record src/stack src/track) $(EMBEDDED)
COMMAND_OBJECTS := $(call objects,src/process src/symbols src/analysis src/render src/heap)
COMMAND_LIBS := -ldw -lelf -lncursesw -ltinfo -lz -pthread
# The compiler's C++ library may be newer than the system's, so the command carries its own. It is hidden, or the
# system's copy, which cpp-httplib loads, would mix with it. libgcc stays shared, since an exception must meet one unwinder.
COMMAND_LIBS += -static-libstdc++ -Wl,--exclude-libs,libstdc++.a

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
