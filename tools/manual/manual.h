/* The parts of the man pages that come from tables and from xport.h. Each prints roff on stdout. */
#ifndef XPORT_TOOLS_MANUAL_MANUAL_H
#define XPORT_TOOLS_MANUAL_MANUAL_H

#include <stdio.h>

/* Prints one line of text, whatever characters it holds. */
void roff_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

void print_commands(void);
void print_shared_flags(void);
void print_keys(void);

void print_function_names(FILE *header);
void print_declarations(FILE *header);

#endif
