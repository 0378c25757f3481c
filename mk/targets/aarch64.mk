# `make aarch64` cross-builds into build/aarch64. `make test-aarch64` runs the tracker's suite on that library.
CROSS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/nmt/cross
AARCH64_ROOT := $(CROSS)/arm64
gcc_libraries = $(lastword $(wildcard $(1)/lib/gcc/*/*))

# Neither Debian nor conda-forge offers GCC 16 as a cross compiler, so Clang builds nmt, with GCC 16's libraries.
AARCH64_LIBSTDCXX := $(CROSS)/libstdc++
AARCH64_CLANG = clang++-22 --no-default-config --target=aarch64-linux-gnu --sysroot=$(AARCH64_ROOT) \
                --gcc-install-dir=$(call gcc_libraries,$(AARCH64_LIBSTDCXX))

# The programs that the tests track keep their frames by attributes that only GCC has. They take GCC 15.
AARCH64_GCC := $(CROSS)/gcc
aarch64_gcc = $(AARCH64_GCC)/bin/aarch64-conda-linux-gnu-$(1) --sysroot=$(AARCH64_ROOT) \
              -isystem $(AARCH64_ROOT)/usr/include/aarch64-linux-gnu -B$(AARCH64_ROOT)/usr/lib/aarch64-linux-gnu \
              -Wl,-rpath,$(call gcc_libraries,$(AARCH64_GCC)) \
              -Wl,-rpath-link,$(AARCH64_ROOT)/lib/aarch64-linux-gnu:$(AARCH64_ROOT)/usr/lib/aarch64-linux-gnu
TRACK_PROGRAMS := $(filter $(addprefix $(BUILD)/programs/,track/% cases/%),$(PROGRAMS))

# $(call make_for_aarch64,CXX,TARGETS_OF_THIS_MACHINE'S_BUILD)
make_for_aarch64 = PKG_CONFIG_LIBDIR=$(AARCH64_ROOT)/usr/lib/aarch64-linux-gnu/pkgconfig \
    $(MAKE) --no-print-directory BUILD=$(BUILD)/aarch64 CXX='$(1)' CC='$(call aarch64_gcc,gcc)' \
    $(join LD= AR= NM= OBJCOPY=,$(addprefix aarch64-linux-gnu-,ld ar nm objcopy)) \
    $(patsubst $(BUILD)/%,$(BUILD)/aarch64/%,$(2))

.PHONY: aarch64 aarch64-tools test-aarch64
aarch64-tools:
	@tools/install-packages aarch64
	@tools/cross-root arm64 $(AARCH64_ROOT)
	@tools/conda-package $(AARCH64_LIBSTDCXX) $(OLDEST_GCC) libgcc-devel_linux-aarch64 libstdcxx-devel_linux-aarch64
	@tools/conda-package $(AARCH64_GCC) 15 gxx_impl_linux-aarch64

aarch64: aarch64-tools
	+@$(call make_for_aarch64,$(AARCH64_CLANG),$(LIBNMT) $(NMT) $(NMT_SERVE))

# Cases with the tag [native] track this machine's own programs, measure RSS, or need an address to be used again.
test-aarch64: aarch64-tools $(NMT) $(LIBNMT) $(BUILD)/tests/track
	+@$(call make_for_aarch64,$(AARCH64_CLANG),$(LIBNMT))
	+@$(call make_for_aarch64,$(call aarch64_gcc,g++),$(TRACK_PROGRAMS))
	@mkdir -p $(BUILD)/programs
	tools/with-aarch64 $(AARCH64_ROOT) $(BUILD) $(BUILD)/tests/track $(or $(ARGS),'~[native]')
