# `make aarch64` cross-builds into build/aarch64, and `make test-aarch64` runs the tracker's suite under qemu-user.
AARCH64_ROOT := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/nmt/cross/arm64
AARCH64_FLAGS := --sysroot=$(AARCH64_ROOT) -B$(AARCH64_ROOT)/usr/lib/aarch64-linux-gnu
AARCH64_MAKE = PKG_CONFIG_LIBDIR=$(AARCH64_ROOT)/usr/lib/aarch64-linux-gnu/pkgconfig \
    $(MAKE) --no-print-directory BUILD=$(BUILD)/aarch64 \
    CC='aarch64-linux-gnu-gcc $(AARCH64_FLAGS)' CXX='aarch64-linux-gnu-g++ $(AARCH64_FLAGS)' \
    $(join LD= AR= NM= OBJCOPY=,$(addprefix aarch64-linux-gnu-,ld ar nm objcopy))

.PHONY: aarch64 aarch64-tools test-aarch64
aarch64-tools:
	@tools/install-packages aarch64
	@[ -d $(AARCH64_ROOT) ] || tools/cross-root arm64 $(AARCH64_ROOT)

aarch64: aarch64-tools
	@$(AARCH64_MAKE) $(patsubst $(BUILD)/%,$(BUILD)/aarch64/%,$(LIBNMT) $(NMT) $(NMT_SERVE))
