# Private copies of the distribution's jemalloc and libunwind. Nothing that they define is exported, so they
# never meet a host's own copy, and the libc calls that would disturb a host are redirected to functions of ours.
NM ?= nm
OBJCOPY ?= objcopy
archive = $(shell $(CXX) -print-file-name=$(1))
redirect = $(foreach name,$(2),--redefine-sym $(name)=$(1)$(name))
# objcopy gives a name to only one symbol at a time.
unreachable = $(foreach name,$(1),$(OBJCOPY) --redefine-sym $(name)=abort $@ &&) true

JEMALLOC := $(BUILD)/embedded/jemalloc.o
LIBUNWIND := $(BUILD)/embedded/libunwind.o
EMBEDDED := $(JEMALLOC) $(LIBUNWIND)

# src/track/jemalloc_system.cpp defines these, as nmt_je_NAME.
JEMALLOC_REDIRECTS := mmap munmap madvise secure_getenv readlink sched_yield pthread_atfork pthread_key_create \
                      pthread_setspecific
# Only its profiler and its background threads, which stay off, would need libm, libgcc_s and libdl.
JEMALLOC_UNUSED := exp log round _Unwind_Backtrace _Unwind_GetIP dlsym

# Naming one entry point leaves out the archive's operator new. Without its constructor, it starts at first use.
$(JEMALLOC): mk/embedded.mk
	@mkdir -p $(@D)
	@echo "  LD   $@"
	@$(LD) -r -u mallocx $(call archive,libjemalloc_pic.a) -o $@.whole
	@$(NM) -g --defined-only $@.whole | awk '$$3 !~ /^je_/ { print $$3, "je_" $$3 }' > $@.names
	@$(OBJCOPY) --strip-debug --remove-section=.init_array --redefine-syms=$@.names \
	    $(call redirect,nmt_je_,$(JEMALLOC_REDIRECTS)) $@.whole $@
	@$(call unreachable,$(JEMALLOC_UNUSED))

# src/stack/libunwind.cpp defines these, as nmt_unw_NAME.
LIBUNWIND_REDIRECTS := dl_iterate_phdr pipe2 mmap munmap mincore sigprocmask
# We never ask it to resume, or to find names, for which it would decompress.
LIBUNWIND_UNUSED := _Ux86_64_setcontext lzma_index_buffer_decode lzma_index_end lzma_index_size lzma_index_uncompressed_size \
                    lzma_stream_buffer_decode lzma_stream_footer_decode

# Its archive cannot go into a shared library. Loading it would bring liblzma and a second set of _Unwind_ functions
# into every host, and share one address space's settings with a host that uses libunwind itself.
$(LIBUNWIND): mk/embedded.mk tools/embed-library
	@mkdir -p $(@D)
	@echo "  AS   $@"
	@tools/embed-library $(call archive,libunwind-generic.so) _U > $@.s
	@$(CXX) -c $@.s -o $@.whole
	@$(OBJCOPY) $(call redirect,nmt_unw_,$(LIBUNWIND_REDIRECTS)) $@.whole $@
	@$(call unreachable,$(LIBUNWIND_UNUSED))

override LDFLAGS += -Wl,-T,mk/embedded.ld
