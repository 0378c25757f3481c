/* The code of a library from tools/embed-library finds its data at a fixed distance, so the two go side by side. */
SECTIONS {
  .embedded.code : { KEEP(*(.embedded.code)) }
  .embedded.data : { KEEP(*(.embedded.data)) }
}
INSERT AFTER .bss;
