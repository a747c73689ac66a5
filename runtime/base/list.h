/* Circular doubly linked lists whose nodes live inside their items. The head is a node too. */
#pragma once

#include "base/base.h"

struct list {
    struct list *next, *previous;
};

static inline void list_init(struct list *head)
{
    head->next = head->previous = head;
}

static inline bool list_is_empty(const struct list *head)
{
    return head->next == head;
}

static inline void list_append(struct list *head, struct list *node)
{
    node->next = head;
    node->previous = head->previous;
    head->previous->next = node;
    head->previous = node;
}

static inline void list_remove(struct list *node)
{
    node->previous->next = node->next;
    node->next->previous = node->previous;
}

/* The body may remove `node`, but no other. */
// NOLINTBEGIN(bugprone-macro-parentheses): it declares a variable
#define LIST_EACH(node, head)                                                                                          \
    for (struct list *node = (head)->next, *node##_after = (node)->next; (node) != (head);                             \
         (node) = node##_after, node##_after = (node)->next)
// NOLINTEND(bugprone-macro-parentheses)
