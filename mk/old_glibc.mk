# The library is built against today's glibc and runs on 2.12. preload/old_glibc.cpp has the functions that 2.12 lacks.
# These others moved from libpthread to libc, and got new versions there. Linking them from a stub leaves the library
# with references that have no version, which the loader finds in either place.
MOVED_TO_LIBC := attr_getguardsize attr_getstack attr_getstacksize attr_setstacksize getattr_np getname_np getspecific \
                 key_create key_delete kill mutex_trylock mutexattr_destroy mutexattr_init mutexattr_settype once \
                 setname_np setspecific sigmask
LIBPTHREAD_STUB := $(BUILD)/stub/libpthread.so

$(LIBPTHREAD_STUB): mk/old_glibc.mk
	@mkdir -p $(@D)
	@{ printf 'void pthread_%s(void) {}\n' $(MOVED_TO_LIBC); echo 'char __libc_single_threaded;'; } | \
	    $(CXX) -x c - -w -shared -fPIC -nostdlib -Wl,-soname,libpthread.so.0 -o $@
