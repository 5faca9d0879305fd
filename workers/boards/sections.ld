/* Follows a board's MEMORY, with the regions FLASH and RAM, and its STACK_BYTES.
 * The stack counts against RAM, and lies lowest, so that it cannot grow into any data. */
ENTRY(board_reset)

SECTIONS {
  .text : {
    KEEP(*(.vectors))
    *(.text .text.* .rodata .rodata.* .data.rel.ro .data.rel.ro.* .got)
    . = ALIGN(8);
  } > FLASH

  .stack (NOLOAD) : ALIGN(16) {
    board_stack_bottom = .;
    . += STACK_BYTES;
    board_stack_top = .;
  } > RAM

  .data : ALIGN(8) {
    board_data_start = .;
    *(.data .data.*)
    . = ALIGN(8);
    board_data_end = .;
  } > RAM AT > FLASH
  board_data_image = LOADADDR(.data);

  .bss (NOLOAD) : ALIGN(8) {
    board_bss_start = .;
    *(.bss .bss.* COMMON)
    . = ALIGN(8);
    board_bss_end = .;
    *(.noinit)
  } > RAM

  /DISCARD/ : { *(.ARM.exidx* .ARM.extab* .eh_frame*) }
}
