# `make aarch64` cross-builds into build/aarch64. `make test-aarch64` runs the tracker's suite on that library.
AARCH64_ROOT := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/nmt/cross/arm64
AARCH64_FLAGS := --sysroot=$(AARCH64_ROOT) -B$(AARCH64_ROOT)/usr/lib/aarch64-linux-gnu
TRACK_PROGRAMS := $(filter $(addprefix $(BUILD)/programs/,track/% cases/%),$(PROGRAMS))

# Takes targets of this machine's build.
make_for_aarch64 = PKG_CONFIG_LIBDIR=$(AARCH64_ROOT)/usr/lib/aarch64-linux-gnu/pkgconfig \
    $(MAKE) --no-print-directory BUILD=$(BUILD)/aarch64 \
    CC='aarch64-linux-gnu-gcc $(AARCH64_FLAGS)' CXX='aarch64-linux-gnu-g++ $(AARCH64_FLAGS)' \
    $(join LD= AR= NM= OBJCOPY=,$(addprefix aarch64-linux-gnu-,ld ar nm objcopy)) \
    $(patsubst $(BUILD)/%,$(BUILD)/aarch64/%,$(1))

.PHONY: aarch64 aarch64-tools test-aarch64
aarch64-tools:
	@tools/install-packages aarch64
	@tools/cross-root arm64 $(AARCH64_ROOT)

aarch64: aarch64-tools
	+@$(call make_for_aarch64,$(LIBNMT) $(NMT) $(NMT_SERVE))

# Cases with the tag [native] track this machine's own programs, measure RSS, or need an address to be used again.
test-aarch64: aarch64-tools $(NMT) $(LIBNMT) $(BUILD)/tests/track
	+@$(call make_for_aarch64,$(LIBNMT) $(TRACK_PROGRAMS))
	@mkdir -p $(BUILD)/programs
	tools/with-aarch64 $(AARCH64_ROOT) $(BUILD) $(BUILD)/tests/track $(or $(ARGS),'~[native]')
