# `make deb` and `make tarball` leave their packages in build/dist.
STRIP ?= strip
DIST := $(BUILD)/dist
MACHINE := $(firstword $(subst -, ,$(shell $(CXX) -dumpmachine)))
DEB := $(DIST)/nmt_$(VERSION)_$(subst x86_64,amd64,$(subst aarch64,arm64,$(MACHINE))).deb
TARBALL_NAME := nmt-$(VERSION)-linux-$(MACHINE)
TARBALL := $(DIST)/$(TARBALL_NAME).tar.gz

# A stripped installation under $@.stage.
define stage_into
@echo "  PACK $@"
@rm -rf $@.stage
$(call install_into,$@.stage/$(1))
@$(STRIP) --strip-unneeded $(addprefix $@.stage/$(1)/,$(INSTALLED_PROGRAMS))
endef

.PHONY: deb tarball
deb: $(DEB)
tarball: $(TARBALL)

$(DEB): $(TO_INSTALL) packaging/make-deb packaging/control
	$(call stage_into,usr)
	@packaging/make-deb $@.stage $(VERSION) $@
	@rm -r $@.stage

$(TARBALL): $(TO_INSTALL)
	$(call stage_into,$(TARBALL_NAME))
	@tar -C $@.stage --sort=name --owner=0 --group=0 --numeric-owner -czf $@ $(TARBALL_NAME)
	@rm -r $@.stage

$(call objects,tests/ship) tidy/tests/ship: LANGUAGE += -DNMT_DEB='"$(abspath $(DEB))"' -DNMT_TARBALL='"$(abspath $(TARBALL))"'
$(BUILD)/tests/ship: | $(DEB) $(TARBALL)
