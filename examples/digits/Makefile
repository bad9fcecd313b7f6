KILN ?= kiln
KILNFLAGS ?= --cpu x86-64-v2
LDLIBS += -lm
.DELETE_ON_ERROR:

digits: main.o digits.o
main.o: digits.h

# One run of a pattern rule makes both of its targets.
%.o %.h: %.mlir kiln.stamp
	$(KILN) compile $< $(KILNFLAGS) -o $*.o

# Holds the flags and the compiler's ID, and is rewritten only when they change.
kiln.stamp: FORCE
	@{ echo '$(KILNFLAGS)' && $(KILN) status --compiler-id; } > $@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

.PHONY: FORCE
