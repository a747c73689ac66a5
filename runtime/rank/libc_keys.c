/* Thread-specific keys. A process has only 1,024, so ranks share them, and their main threads' values are exchanged. */
#include "rank/libc_state.h"
#include "rank/loader.h"
#include "rank/real.h"
#include "rank/symbols.h"

struct shared_key {
    pthread_key_t key;
    void (*destructor)(void *);
};

static VECTOR(struct shared_key) shared_keys;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct key_value *own_key(pthread_key_t key)
{
    VECTOR_EACH (own, &libc_state()->keys)
        if (own->key == key)
            return own;
    return nullptr;
}

static int take_key(pthread_key_t *key, void (*destructor)(void *))
{
    VECTOR_EACH (shared, &shared_keys) {
        if (shared->destructor == destructor && !own_key(shared->key)) {
            *key = shared->key;
            return 0;
        }
    }
    int error = REAL(pthread_key_create)(key, destructor);
    if (!error)
        VECTOR_PUSH(&shared_keys, (struct shared_key){*key, destructor});
    return error;
}

CALLED_EARLY EXPORT int pthread_key_create(pthread_key_t *key, void (*destr_function)(void *))
{
    const void *caller = __builtin_return_address(0);
    /* A constructor may end with a jump here, and then it seems that the runtime has called. */
    if (!running_rank || !(loader_is_private_code(caller) || is_runtime_code(caller)))
        return REAL(pthread_key_create)(key, destr_function);
    pthread_mutex_lock(&lock);
    int error = take_key(key, destr_function);
    if (!error)
        VECTOR_PUSH(&libc_state()->keys, (struct key_value){*key, nullptr});
    pthread_mutex_unlock(&lock);
    return error;
}

EXPORT int pthread_key_delete(pthread_key_t key)
{
    struct key_value *own = running_rank ? own_key(key) : nullptr;
    if (!own)
        return REAL(pthread_key_delete)(key);
    *own = libc_state()->keys.items[--libc_state()->keys.count];
    return pthread_setspecific(key, nullptr);
}

void libc_keys_switch(struct rank *from, const struct rank *to)
{
    for (size_t i = 0; from && from->libc && i < from->libc->keys.count; i++) {
        struct key_value *own = &from->libc->keys.items[i];
        own->value = pthread_getspecific(own->key);
        pthread_setspecific(own->key, nullptr);
    }
    for (size_t i = 0; to && to->libc && i < to->libc->keys.count; i++)
        pthread_setspecific(to->libc->keys.items[i].key, to->libc->keys.items[i].value);
}
