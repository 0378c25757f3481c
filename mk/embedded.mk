# Private copies of the distribution's jemalloc and libunwind. Every symbol that they define gets a prefix, so they
# never meet a host's own copy, and the libc calls that would disturb a host are redirected to functions of ours.
NM ?= nm
OBJCOPY ?= objcopy
archive = $(shell $(CXX) -print-file-name=$(1))
redirect = $(foreach name,$(2),--redefine-sym $(name)=$(1)$(name))

JEMALLOC := $(BUILD)/embedded/jemalloc.o
LIBUNWIND := $(BUILD)/embedded/libunwind.o
EMBEDDED := $(JEMALLOC) $(LIBUNWIND)

# src/track/jemalloc_system.cpp defines these, as nmt_je_NAME.
JEMALLOC_REDIRECTS := mmap munmap secure_getenv readlink pthread_atfork pthread_key_create pthread_setspecific \
                      exp log round _Unwind_Backtrace _Unwind_GetIP

# Naming one entry point leaves out the archive's operator new. Without its constructor, it starts at first use.
$(JEMALLOC): mk/embedded.mk
	@mkdir -p $(@D)
	@echo "  LD   $@"
	@$(LD) -r -u mallocx $(call archive,libjemalloc_pic.a) -o $@.whole
	@$(NM) -g --defined-only $@.whole | awk '$$3 !~ /^je_/ { print $$3, "je_" $$3 }' > $@.names
	@$(OBJCOPY) --strip-debug --remove-section=.init_array --redefine-syms=$@.names \
	    $(call redirect,nmt_je_,$(JEMALLOC_REDIRECTS)) $@.whole $@

# src/stack/libunwind.cpp defines these, as nmt_unw_NAME.
LIBUNWIND_REDIRECTS := dl_iterate_phdr pipe2 mmap munmap mincore sigprocmask lzma_index_buffer_decode lzma_index_end \
                       lzma_index_size lzma_index_uncompressed_size lzma_stream_buffer_decode lzma_stream_footer_decode
PROCESSOR := $(firstword $(subst -, ,$(shell $(CXX) -dumpmachine)))
LIBUNWIND_ENTRIES := init_local2 step get_reg get_proc_info_by_ip set_caching_policy

# Only unw_backtrace's part of the archive cannot go into a shared library, and these entry points leave it out.
$(LIBUNWIND): mk/embedded.mk
	@mkdir -p $(@D)
	@echo "  LD   $@"
	@$(LD) -r $(foreach name,$(LIBUNWIND_ENTRIES),-u _UL$(PROCESSOR)_$(name)) -u _U$(PROCESSOR)_getcontext \
	    $(call archive,libunwind.a) -o $@.whole
	@$(OBJCOPY) --strip-debug $(call redirect,nmt_unw_,$(LIBUNWIND_REDIRECTS)) $@.whole $@
