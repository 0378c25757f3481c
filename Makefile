# `make` builds build/bin/nmt and build/lib/libnmt.so. Each part of the build has a file in mk/.
BUILD ?= build
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules

include mk/compile.mk
include mk/embedded.mk
include mk/old_glibc.mk
include mk/web.mk
include mk/products.mk
include mk/tests.mk
include mk/precompiled.mk
-include $(wildcard mk/targets/*.mk)
include mk/install.mk
include mk/packages.mk

.PHONY: all clean
all: $(NMT) $(LIBNMT)
clean:
	rm -rf $(BUILD)
