# The pages' HTML, CSS and JavaScript are files of their own, in src/render/web. Each becomes a string literal, which
# C++ takes with #include "web/NAME.inc".
WEB_FILES := $(wildcard $(addprefix src/render/web/*.,html css js))
GENERATED += $(patsubst src/render/%,$(BUILD)/generated/%.inc,$(WEB_FILES))

$(BUILD)/generated/web/%.inc: src/render/web/%
	@mkdir -p $(@D)
	@{ printf 'R"embedded('; cat $<; echo ')embedded"'; } > $@

$(call objects,src): | $(GENERATED)

# A page is common.js and the scripts whose names start with the page's, so each page is checked as one program.
PAGES := $(basename $(notdir $(filter %.html,$(WEB_FILES))))
.PHONY: typecheck-js
typecheck-js:
	$(foreach page,$(PAGES),tsc --allowJs --checkJs --noEmit --strict --noUnusedLocals --target es2021 \
	    src/render/web/common.js $(wildcard src/render/web/$(page)*.js) &&) true
