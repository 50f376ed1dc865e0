/* The module is loaded into a namespace of its own (library.c), and so has a second copy of the C library. */
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

/* Both copies would hand out the same keys, to the same slots of a thread. These take the place of the second's. */
static std::atomic<pthread_key_t> key_count;
static thread_local const void *thread_values[PTHREAD_KEYS_MAX];

int pthread_key_create(pthread_key_t *key, void (*)(void *)) noexcept
{
    return (*key = key_count++) < PTHREAD_KEYS_MAX ? 0 : EAGAIN;
}

int pthread_key_delete(pthread_key_t) noexcept
{
    return 0;
}

void *pthread_getspecific(pthread_key_t key) noexcept
{
    return const_cast<void *>(thread_values[key]);
}

int pthread_setspecific(pthread_key_t key, const void *pointer) noexcept
{
    thread_values[key] = pointer;
    return 0;
}

/* Arrow's own allocator is not used, but would start a thread as it loads. */
char *secure_getenv(const char *name) noexcept
{
    static char no_thread[] = "background_thread:false";
    return strcmp(name, "JE_ARROW_MALLOC_CONF") == 0 ? no_thread : nullptr;
}

static int drop_read_only_pages(dl_phdr_info *library, size_t, void *)
{
    uintptr_t page = getpagesize();
    for (const auto *part = library->dlpi_phdr; part < library->dlpi_phdr + library->dlpi_phnum; part++) {
        uintptr_t start = library->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_LOAD && !(part->p_flags & PF_W)) // NOLINTNEXTLINE(performance-no-int-to-ptr)
            madvise(reinterpret_cast<void *>(start - start % page), part->p_memsz, MADV_DONTNEED);
    }
    return 0;
}

/* Loading touches a hundred libraries that are never used again, and their pages would count against the budget. */
__attribute__((constructor)) static void shed_pages()
{
    dl_iterate_phdr(drop_read_only_pages, nullptr);
}
