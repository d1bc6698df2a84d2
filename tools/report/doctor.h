#ifndef XPORT_TOOLS_REPORT_DOCTOR_H
#define XPORT_TOOLS_REPORT_DOCTOR_H

#include <jansson.h>
#include <stdio.h>

/* A document's "hosts", "unread" and "problems", for a terminal. */
void print_doctor(const json_t *document, FILE *out);

#endif
