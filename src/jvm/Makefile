# The reader for Java and Scala: `make jar`, and `make test PYTHON=<a Python that has nd64>`.

PYTHON ?= python3
ROOT := $(abspath ../..)
BUILD := $(ROOT)/build/jvm
JAR := $(ROOT)/build/nd64.jar
TESTS := $(ROOT)/tests/jvm

SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
# $(call require,PROGRAM,DEBIAN_PACKAGE)
require = command -v $(1) >/dev/null || \
	{ $(SUDO) apt-get update -qq && $(SUDO) apt-get install -qqy --no-install-recommends $(2); }

.PHONY: jar test
jar: $(JAR)

$(JAR): $(wildcard nd64/*.java)
	@$(call require,javac,default-jdk-headless)
	rm -rf $(BUILD)/classes
	javac --release 11 -Xlint:all -Werror -d $(BUILD)/classes $^
	jar --create --file $@ -C $(BUILD)/classes .

test: $(JAR)
	@$(call require,scalac,scala)
	rm -rf $(BUILD)/tests $(BUILD)/samples
	mkdir -p $(BUILD)/tests $(BUILD)/samples
	scalac -encoding UTF-8 -cp $(JAR) -d $(BUILD)/tests $(TESTS)/*.scala
	$(PYTHON) $(TESTS)/write_samples.py $(BUILD)/samples
	scala -nc -cp $(JAR):$(BUILD)/tests ReaderTest $(BUILD)/samples $(ROOT)/tests/data/corpus; \
		status=$$?; rm -rf $(BUILD)/samples; exit $$status
