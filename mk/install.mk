# `make install` and `make uninstall`. The command finds the library relative to itself, so no path is compiled in, and
# the build folder has the layout of an installation.
PREFIX ?= /usr/local
DESTINATION = $(DESTDIR)$(PREFIX)

MAN_PAGE := share/man/man1/nmt.1
BASH_COMPLETION := share/bash-completion/completions/nmt
ZSH_COMPLETION := share/zsh/site-functions/_nmt
BUILD_SYSTEM_FILES := lib/pkgconfig/nmt.pc lib/cmake/nmt/nmt-config.cmake lib/cmake/nmt/nmt-config-version.cmake

# From the build folder.
INSTALLED_PROGRAMS := $(patsubst $(BUILD)/%,%,$(NMT) $(NMT_SERVE) $(LIBNMT))
INSTALLED_DATA := $(MAN_PAGE) $(BASH_COMPLETION) $(ZSH_COMPLETION) $(BUILD_SYSTEM_FILES)
# From the source.
INSTALLED_HEADERS := $(wildcard include/nmt/*)
INSTALLED_DOCS := README.md CHANGELOG.md LICENSE NOTICES.md $(shell find docs -type f)
OWN_FOLDERS := include/nmt libexec/nmt lib/cmake/nmt share/doc/nmt

TO_INSTALL := $(addprefix $(BUILD)/,$(INSTALLED_PROGRAMS) $(INSTALLED_DATA)) $(INSTALLED_HEADERS) $(INSTALLED_DOCS)

# $(call install_files,MODE,FILES,FROM,TO)
install_files = for file in $(2); do install -D -m $(1) $(3)/$$file "$(4)/$$file" || exit; done
define install_into
@$(call install_files,755,$(INSTALLED_PROGRAMS),$(BUILD),$(1))
@$(call install_files,644,$(INSTALLED_DATA),$(BUILD),$(1))
@$(call install_files,644,$(INSTALLED_HEADERS),.,$(1))
@$(call install_files,644,$(INSTALLED_DOCS),.,$(1)/share/doc/nmt)
endef

.PHONY: install uninstall
install: $(TO_INSTALL)
	$(call install_into,$(DESTINATION))
	@echo "Installed nmt in $(DESTINATION)"

uninstall:
	@for file in $(INSTALLED_PROGRAMS) $(INSTALLED_DATA); do rm -f "$(DESTINATION)/$$file" || exit; done
	@for folder in $(OWN_FOLDERS); do rm -rf "$(DESTINATION)/$$folder" || exit; done
	@echo "Removed nmt from $(DESTINATION)"

$(addprefix $(BUILD)/,$(BUILD_SYSTEM_FILES)): $(wildcard packaging/*.in) mk/compile.mk
	@mkdir -p $(@D)
	@sed 's/@VERSION@/$(VERSION)/' packaging/$(@F).in > $@

MANUAL := $(BUILD)/manual
$(MANUAL): $(call objects,tools/manual) $(filter-out %/main.o,$(call objects,src/cli)) $(PARTS)
	@echo "  LINK $@"
	@$(CXX) $(CXXFLAGS) $(LDFLAGS) $^ $(COMMAND_LIBS) -o $@

$(BUILD)/$(MAN_PAGE): $(MANUAL)
	@mkdir -p $(@D)
	@$(MANUAL) man > $@

$(BUILD)/$(BASH_COMPLETION): packaging/completion.bash $(MANUAL)
	@mkdir -p $(@D)
	@{ sed '/^#!/d' $< && $(MANUAL) bash; } > $@

$(BUILD)/$(ZSH_COMPLETION): packaging/completion.zsh $(MANUAL)
	@mkdir -p $(@D)
	@{ cat $< && $(MANUAL) zsh; } > $@

# So that `sudo make install` finds nothing left to build.
all: $(TO_INSTALL)
