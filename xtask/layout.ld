/* Linux maps a program 64 KB at a time as it runs, and for a hook that is most of its work. This
   gathers the little of glibc that a hook runs, and moves away the Rust code that none does.
   A name that is missing or out of date costs time and nothing else. */
SECTIONS {
  .text.libc : {
    *libc.a:libc-start.o(.text*) *libc.a:libc-tls.o(.text*) *libc.a:libc_early_init.o(.text*)
    *libc.a:init-*.o(.text*) *libc.a:ctype-info.o(.text*) *libc.a:elision-conf.o(.text*)
    *libc.a:dl-debug.o(.text*) *libc.a:dl-early_allocate.o(.text*) *libc.a:dl-find_object.o(.text*)
    *libc.a:dl-lo[ao][dk]*.o(.text*) *libc.a:dl-object.o(.text*) *libc.a:dl-origin.o(.text*)
    *libc.a:dl-reloc.o(.text*) *libc.a:dl-s[eu]*.o(.text*) *libc.a:dl-t[lu]*.o(.text*)
    *libc.a:*setjmp.o(.text*) *libc.a:sigjmp.o(.text*) *libc.a:*exit.o(.text*)
    *libc.a:genops.o(.text*) *libc.a:libc-cleanup.o(.text*) *libc.a:errno-loc.o(.text*)
    *libc.a:malloc.o(.text*) *libc.a:*brk.o(.text*) *libc.a:mprotect.o(.text*)
    *libc.a:?etenv.o(.text*) *libc.a:get[ar][ual][xni]*.o(.text*) *libc.a:getpagesize.o(.text*)
    *libc.a:pthread_mutex_conf.o(.text*) *libc.a:pthread_mutex_*lock.o(.text*)
    *libc.a:*sigaction.o(.text*) *libc.a:signal.o(.text*) *libc.a:clock_gettime.o(.text*)
    *libc.a:open64.o(.text*) *libc.a:read.o(.text*) *libc.a:write.o(.text*) *libc.a:close.o(.text*)
    *libc.a:lseek64.o(.text*) *libc.a:statx.o(.text*) *libc.a:syscall.o(.text*)
    *libc.a:poll.o(.text*) *libc.a:flock.o(.text*) *libc.a:unlink*.o(.text*) *libgcc_eh.a:unwind-dw2-fde-dip.o(.text*)
    /* Each of these picks a routine for the processor at start, and then come the usual picks. */
    *libc.a:mem???.o(.text) *libc.a:mem????.o(.text) *libc.a:?mem???.o(.text) *libc.a:rawmemchr.o(.text)
    *libc.a:st[rp]???.o(.text) *libc.a:str[cnpr]???.o(.text) *libc.a:strchrnul.o(.text)
    *libc.a:str*case.o(.text) *libc.a:str*casecmp.o(.text) *libc.a:str*case*_l.o(.text)
    *libc.a:wcs*len.o(.text)
    *libc.a:mem*(.text.avx .text.evex*) *libc.a:strlen-*(.text.avx .text.evex)
    *libc.a:strncmp-*(.text.avx .text.evex) *libc.a:strchr-*(.text.avx .text.evex)
    *libc.a:strrchr-*(.text.avx .text.evex) *libc.a:strcspn-*(.text*)
    *libm*.a:s_round.o(.text*) *(.text.*round .text.*__modti3*)
    /* The compiler takes these for rare, and every hook runs them. */
    *(.text.unlikely.*raw_vec* .text.unlikely.*8settings* .text.unlikely.*skip_to_escape*)
    *(.text.unlikely.*4once* .text.unlikely.*once_lock* .text.unlikely.*std_detect*)
  }
  .text.rare : {
    *libc.a:*(.text*) *libm*.a:*(.text*) *libgcc*.a:*(.text*)
    *(.text.unlikely.*)
    /* Backtraces. */
    *(.text.*gimli* .text.*addr2line* .text.*rustc_demangle* .text.*miniz_oxide* .text.*backtrace*)
    /* What only commands use. */
    *(.text.*comfy_table* .text.*tempfile* .text.*5slice4sort* .text.*3sys7process* .text.*5btree*)
    *(.text.*regex* .text.*aho_corasick* .text.*rust_stemmers* .text.*octet_search*)
    *(.text.*octet_session4find* .text.*6dragon* .text.*6bignum* .text.*8indexmap* .text.*hashbrown*)
    *(.text.*5Debug* .text.*fmt..Debug* .text.*8from_log*)
    *(.text.*attic_store8commands* .text.*attic_store6format* .text.*attic_store8evidence* .text.*blake3*)
    *(.text.*tungstenite* .text.*4http* .text.*httparse* .text.*4rand* .text.*4sha1*)
    *(.text.*sqlite* .text.*ZSTD* .text.*HUF_* .text.*FSE_* .text.*3csv*)
    *(.text.*usage_checkup5views* .text.*usage_checkup6replay* .text.*usage_checkup6ledger*)
    *(.text.*usage_checkup4tune* .text.*usage_checkup9benchmark* .text.*cache_age_gate10claude_mod*)
    *libsqlite3_sys*:*(.text*)
    *(.text.*octet_secrets* .text.*7handoff* .text.*5story* .text.*4shed* .text.*8overhead*)
  }
} INSERT AFTER .text;
