# `make soak` runs the tests tagged [soak] at full size. At their quick size, those of tests/track are part of
# `make test`, and `make soak-quick` runs the rest. docs/soak.md has the figures.
.PHONY: soak soak-quick
soak-quick: $(BUILD)/tests/soak $(LIBNMT)
	@tools/run-suites $<

soak: export NMT_SOAK := full
soak: $(BUILD)/tests/track $(BUILD)/tests/soak $(LIBNMT) $(filter $(BUILD)/programs/track/%,$(PROGRAMS))
	$(BUILD)/tests/soak --durations yes
	$(BUILD)/tests/track '[soak]' --durations yes
