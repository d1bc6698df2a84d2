/* A circular, doubly linked, intrusive list. A node that is in no list points at itself. */
#ifndef XPORT_CORE_LIST_H
#define XPORT_CORE_LIST_H

#include <stdbool.h>
#include <stddef.h>

typedef struct xp_list {
    struct xp_list *next;
    struct xp_list *prev;
} xp_list;

#define XP_CONTAINER(pointer, type, member) \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* The body may remove `node`, and no other. */
#define XP_LIST_EACH(node, head)                                                   \
    for (xp_list * (node) = (head)->next, *after = (node)->next; (node) != (head); \
         (node) = after, after = after->next)

static inline void xp_list_init(xp_list *node) {
    node->next = node;
    node->prev = node;
}

static inline bool xp_list_empty(const xp_list *head) {
    return head->next == head;
}

static inline void xp_list_append(xp_list *head, xp_list *node) {
    node->next = head;
    node->prev = head->prev;
    head->prev->next = node;
    head->prev = node;
}

/* Appends a node unless it is already in its list. */
static inline void xp_list_join(xp_list *head, xp_list *node) {
    if (xp_list_empty(node)) xp_list_append(head, node);
}

static inline void xp_list_remove(xp_list *node) {
    node->prev->next = node->next;
    node->next->prev = node->prev;
    xp_list_init(node);
}

/* Moves every node of `from` to `to`, which need not be initialised. */
static inline void xp_list_take(xp_list *to, xp_list *from) {
    xp_list_append(from, to);
    xp_list_remove(from);
}

#endif
