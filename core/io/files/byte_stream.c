#include "io/files/byte_stream.h"

#include <string.h>

static bool produce_from_file(struct byte_stream *stream, char *out, size_t size, size_t *got, struct weir_error *error)
{
    return file_read(stream->file, out, size, got, error);
}

struct byte_stream *stream_from_file(struct weir_memory *memory, struct file *file)
{
    struct byte_stream *made = weir_alloc(memory, sizeof *made);
    if (made)
        *made =
            (struct byte_stream){.produce = produce_from_file, .file = file, .name = file_name(file), .memory = memory};
    return made;
}

void *stream_add(struct byte_stream **stream, size_t size)
{
    struct byte_stream *inner = *stream, *outer = weir_alloc_zeroed(inner->memory, 1, size);
    if (outer) {
        *outer = (struct byte_stream){
            .inner = inner, .name = inner->name, .memory = inner->memory, .window_bytes = inner->window_bytes};
        *stream = outer;
    }
    return outer;
}

void stream_close(struct byte_stream *stream)
{
    if (!stream)
        return;
    if (stream->destroy)
        stream->destroy(stream);
    stream_close(stream->inner);
    weir_free(stream->ahead);
    weir_free(stream);
}

static bool produce_fully(struct byte_stream *stream, char *out, size_t size, size_t *got, struct weir_error *error)
{
    for (*got = 0; *got < size && !stream->ended;) {
        size_t more = 0;
        if (!stream->produce(stream, out + *got, size - *got, &more, error))
            return false;
        *got += more;
        stream->ended = more == 0;
    }
    return true;
}

bool stream_peek(struct byte_stream *stream, size_t wanted, struct span *ahead, struct weir_error *error)
{
    size_t held = stream->end - stream->start, got;
    if (held < wanted && !stream->ended) {
        if (!WEIR_RESERVE(stream->memory, stream->ahead, stream->capacity, wanted))
            return false;
        memmove(stream->ahead, stream->ahead + stream->start, held);
        stream->start = 0;
        stream->end = held;
        if (!produce_fully(stream, stream->ahead + held, wanted - held, &got, error))
            return false;
        stream->end += got;
    }
    *ahead = (struct span){stream->ahead + stream->start, stream->end - stream->start};
    return true;
}

void stream_skip(struct byte_stream *stream, size_t count)
{
    stream->start += count;
    stream->position += count;
}

bool stream_read(struct byte_stream *stream, char *out, size_t size, size_t *got, struct weir_error *error)
{
    size_t held = MIN(size, stream->end - stream->start);
    if (held > 0)
        memcpy(out, stream->ahead + stream->start, held);
    stream_skip(stream, held);
    if (!produce_fully(stream, out + held, size - held, got, error))
        return false;
    stream->position += *got;
    *got += held;
    return true;
}
