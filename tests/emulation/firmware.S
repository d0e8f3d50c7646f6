/* A ROM that runs one static Linux program under Bochs, in ring 0, with no kernel to boot. The
 * disk's first SECTORS hold its ELF file, and ARGUMENT_1 and ARGUMENT_2 are its arguments.
 * Its output goes to the debug port, and the machine shuts down when it exits. */
#define DISK 0x1f0 /* the first ATA channel's registers */
#define PAGE_TABLES 0x1000
#define HEAP_END 0x8000 /* holds the program break */
#define SAVED_STACK 0x8008
#define SYSTEM_STACK 0x9000
#define PROGRAM_STACK 0x400000 /* grows down from where static programs start */
#define PROGRAM_FILE 0x2000000
#define HEAP 0x4000000

        .code16
reset:  cli
        lgdtl %cs:gdt_pointer - reset
        mov $1, %eax /* protected mode */
        mov %eax, %cr0
        ljmpl $0x18, $enter_long_mode

        .code32
enter_long_mode:
        mov $0x10, %eax
        mov %eax, %ds
        mov %eax, %es
        mov %eax, %ss

        /* Reads the file, a sector at a time. */
        mov $PROGRAM_FILE, %edi
        xor %ebx, %ebx
1:      lea 0xe0000000(%ebx), %eax /* the first drive, by logical block */
        mov $DISK + 3, %edx
        .rept 4
        out %al, %dx
        shr $8, %eax
        inc %edx
        .endr
        mov $DISK + 2, %edx /* the count */
        mov $1, %al
        out %al, %dx
        mov $DISK + 7, %edx
        mov $0x20, %al /* READ SECTORS */
        out %al, %dx
2:      in %dx, %al
        test $0x80, %al /* busy */
        jnz 2b
        mov $DISK, %edx
        mov $256, %ecx
        rep insw
        inc %ebx
        cmp $SECTORS, %ebx
        jne 1b

        /* Copies each PT_LOAD segment to its address. Memory starts as zeros. */
        mov $PROGRAM_FILE, %ebx
        mov 24(%ebx), %ebp    /* e_entry */
        mov 32(%ebx), %eax    /* e_phoff */
        movzwl 56(%ebx), %edx /* e_phnum */
1:      cmpl $1, (%ebx, %eax)
        jne 2f
        mov 8(%ebx, %eax), %esi /* p_offset */
        add %ebx, %esi
        mov 16(%ebx, %eax), %edi /* p_vaddr */
        mov 32(%ebx, %eax), %ecx /* p_filesz */
        rep movsb
2:      add $56, %eax
        dec %edx
        jnz 1b

        /* The first gigabyte maps to itself, in pages of 2 MiB. */
        movl $PAGE_TABLES + 0x1003, PAGE_TABLES
        movl $PAGE_TABLES + 0x2003, PAGE_TABLES + 0x1000
        mov $0x83, %eax
        xor %ecx, %ecx
1:      mov %eax, PAGE_TABLES + 0x2000(, %ecx, 8)
        add $0x200000, %eax
        inc %ecx
        cmp $512, %ecx
        jne 1b
        mov $PAGE_TABLES, %eax
        mov %eax, %cr3
        mov $0x40620, %eax /* OSXSAVE, OSXMMEXCPT, OSFXSR, PAE */
        mov %eax, %cr4
        mov $0xc0000080, %ecx /* EFER: long mode and syscall */
        mov $0x101, %eax
        xor %edx, %edx
        wrmsr
        mov $0x80000023, %eax /* paging, and a floating-point unit that reports its errors */
        mov %eax, %cr0
        ljmp $0x08, $enable_features

        .code64
enable_features:
        fninit
        xor %ecx, %ecx
        mov $0xe7, %eax /* XCR0: x87, SSE, AVX and the three parts of AVX-512 */
        xsetbv
        mov $0xc0000082, %ecx /* LSTAR */
        mov $system_call, %eax
        wrmsr
        mov $0xc0000081, %ecx /* STAR */
        xor %eax, %eax
        mov $0x08, %edx
        wrmsr

        movq $HEAP, HEAP_END
        mov $PROGRAM_STACK - 256, %esp
        mov %rsp, %rdi
        mov $first_frame, %esi
        mov $first_frame_end - first_frame, %ecx
        rep movsb
        xor %edx, %edx
        mov %ebp, %ebp
        jmp *%rbp

/* What the C library needs in order to start, allocate and print. It copes with ENOSYS from the
 * rest. A call may change only rax, rcx and r11, and must leave the caller's red zone alone. */
system_call:
        mov %rsp, SAVED_STACK
        mov $SYSTEM_STACK, %esp
        push %rcx
        push %r11
        push %rdx
        push %rsi
        cmp $1, %eax
        je write
        cmp $10, %eax /* mprotect */
        je succeed
        cmp $12, %eax
        je set_break
        cmp $158, %eax /* arch_prctl */
        je set_thread_pointer
        cmp $231, %eax /* exit_group */
        je shut_down
refuse: mov $-38, %rax
        jmp return

write:  mov %rdx, %rax
        mov %rdx, %rcx
        mov $0xe9, %edx
        rep outsb
        jmp return

set_break:
        test %rdi, %rdi
        jz 1f
        cmp HEAP_END, %rdi /* never shrinks, since the C library takes new memory to be zeros */
        jb 1f
        mov %rdi, HEAP_END
1:      mov HEAP_END, %rax
        jmp return

set_thread_pointer:
        cmp $0x1002, %edi /* ARCH_SET_FS */
        jne refuse
        mov $0xc0000100, %ecx
        mov %esi, %eax
        xor %edx, %edx
        wrmsr
succeed:
        xor %eax, %eax
return: pop %rsi
        pop %rdx
        popfq
        pop %rcx
        mov SAVED_STACK, %rsp
        jmp *%rcx

shut_down:
        mov $shutdown_word, %esi
        mov $8, %ecx
        mov $0x8900, %edx
        rep outsb
        hlt

        .balign 8
gdt:    .quad 0, 0x00af9b000000ffff, 0x00cf93000000ffff, 0x00cf9b000000ffff /* code64, data, code32 */
gdt_pointer:
        .word 31
        .long gdt

/* argc, argv, no environment, then AT_PAGESZ and AT_RANDOM. */
first_frame:
        .quad 3, first_argument, first_argument, second_argument, 0, 0, 6, 4096, 25, gdt, 0, 0
first_frame_end:
first_argument:
        .asciz ARGUMENT_1
second_argument:
        .asciz ARGUMENT_2
shutdown_word:
        .ascii "Shutdown"

        .org 0xfff0 /* where a processor starts */
        .code16
        jmp reset
        .org 0x10000
