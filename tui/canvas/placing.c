/* Columns and lines for the layers.
 *
 * The main path has one column, and the rest comes from sweeps down and up. A box prefers the column that makes its
 * links toward the main path straight, so that none drifts away from it. Neighbours that would then overlap are pooled
 * into a block that moves as one, to the mean of the preferences of the highest rank: a passage outranks a box, so
 * that long wires run straight.
 *
 * Between two layers go as many tracks as there are nets running sideways at any one column. */
#include "canvas/layers.h"

#include <math.h>

#define SWEEPS 5      /* odd, so that the last one goes down */
#define FREE_SWEEPS 3 /* after these, passages only line up with each other */

enum alignment_rank { RANK_INDIFFERENT, RANK_BOX, RANK_PASSAGE, RANK_PASSAGE_BETWEEN_PASSAGES, RANK_MAIN };

struct vertex_block {
    int first; /* its first vertex's place */
    enum alignment_rank rank;
    double sum; /* of the preferred columns of that rank, each less its column in a packed layer */
    int count;
};

static int vertex_width(const struct vertex *vertex)
{
    return vertex->box ? vertex->box->area.width : 1;
}

/* The columns that a vertex takes up on the line below the boxes, from its own x. */
static struct area caption_span(const struct vertex *vertex)
{
    if (!vertex->box)
        return (struct area){0, 0, 1, 1};
    struct area span = {0};
    const struct drawn_box at_origin = {.area = {0, 0, vertex->box->area.width, vertex->box->area.height}};
    WEIR_EACH (port, vertex->box->outputs, vertex->box->output_count) {
        span = area_union(span, (struct area){port->x, 0, 1, 1});
        span = area_union(span, caption_area(&at_origin, port, port->caption_wanted));
    }
    return span;
}

/* The minimum distance from one vertex's x to the next one's. */
static int separation(const struct vertex *left, const struct vertex *right)
{
    int distance = vertex_width(left) + (left->box || right->box ? BOX_GAP : 1);
    struct area before = caption_span(left);
    struct area after = caption_span(right);
    return before.width && after.width ? larger(distance, before.x + before.width + 1 - after.x) : distance;
}

/* From the vertex's x to the column of the main path. */
static int main_offset(const struct vertex *vertex)
{
    for (enum link_side side = ABOVE; side <= BELOW; side++)
        for (const struct link *link = vertex->links[side]; link; link = link->next[side])
            if (link->vertices[side]->is_main && link->ports[!side] && link->ports[!side]->is_main)
                return link->ports[!side]->x;
    return 0;
}

static struct vertex_block preferred_block(const struct vertex *vertex, int sweep, int packed_x)
{
    if (vertex->is_main)
        return (struct vertex_block){vertex->place, RANK_MAIN, -main_offset(vertex) - packed_x, 1};
    enum link_side side = (vertex->box ? !vertex->is_fed && vertex->links[BELOW] : sweep % 2) ? BELOW : ABOVE;
    int sum = 0;
    int count = 0;
    int by_passage = 0;
    int passages = 0;
    for (const struct link *link = vertex->links[side]; link; link = link->next[side]) {
        int straight = link_x(link, side) - link_offset(link, !side);
        sum += straight;
        count++;
        if (!link->vertices[side]->box) {
            by_passage = straight;
            passages++;
        }
    }
    if (!count)
        return (struct vertex_block){vertex->place, RANK_INDIFFERENT, vertex->x - packed_x, 1};
    if (!vertex->box && !passages && sweep >= FREE_SWEEPS)
        return (struct vertex_block){vertex->place, RANK_PASSAGE_BETWEEN_PASSAGES, vertex->x - packed_x, 1};
    enum alignment_rank rank = vertex->box ? RANK_BOX : passages ? RANK_PASSAGE_BETWEEN_PASSAGES : RANK_PASSAGE;
    return (struct vertex_block){vertex->place, rank, (passages == 1 ? by_passage : (double)sum / count) - packed_x, 1};
}

static int block_start(const struct vertex_block *block)
{
    return (int)floor(block->sum / block->count + 0.5);
}

static void pool(struct vertex_block *left, const struct vertex_block *right)
{
    if (right->rank > left->rank) {
        *left = (struct vertex_block){left->first, right->rank, right->sum, right->count};
    } else if (right->rank == left->rank) {
        left->sum += right->sum;
        left->count += right->count;
    }
}

/* Each part is aligned as if it were alone. */
static void align_layer(const struct layer *layer, int sweep, const int *packed, struct vertex_block *blocks)
{
    int count = 0;
    for (int i = 0; i < layer->count; i++) {
        blocks[count++] = preferred_block(layer->vertices[i], sweep, packed[i]);
        for (; count > 1 && layer->vertices[blocks[count - 2].first]->part == layer->vertices[i]->part &&
               block_start(&blocks[count - 2]) > block_start(&blocks[count - 1]);
             count--)
            pool(&blocks[count - 2], &blocks[count - 1]);
    }
    for (int i = layer->count; i-- > 0;) {
        count -= i < blocks[count - 1].first;
        layer->vertices[i]->x = block_start(&blocks[count - 1]) + packed[i];
    }
}

static bool set_parts_side_by_side(struct layers *layers)
{
    struct area *spans = WEIR_ARENA_NEW(&layers->arena, struct area, layers->vertex_count);
    if (!spans)
        return false;
    WEIR_EACH (vertex, layers->vertices, layers->vertex_count) {
        struct area span = area_union(caption_span(vertex), (struct area){0, 0, vertex_width(vertex), 1});
        span.x += vertex->x;
        spans[vertex->part] = area_union(spans[vertex->part], span);
    }
    int x = 0;
    WEIR_EACH (span, spans, layers->vertex_count) {
        span->x -= x;
        x += span->width ? span->width + BOX_GAP : 0;
    }
    WEIR_EACH (vertex, layers->vertices, layers->vertex_count)
        vertex->x -= spans[vertex->part].x;
    return true;
}

static bool assign_columns(struct layers *layers, bool compact)
{
    struct vertex_block *blocks = WEIR_ARENA_NEW(&layers->arena, struct vertex_block, layers->vertex_count);
    int **packed = WEIR_ARENA_NEW(&layers->arena, int *, (size_t)layers->count);
    if (!blocks || !packed)
        return false;
    for (int i = 0; i < layers->count; i++) {
        const struct layer *layer = &layers->layers[i];
        packed[i] = WEIR_ARENA_NEW(&layers->arena, int, (size_t)layer->count);
        if (!packed[i])
            return false;
        for (int j = 0; j < layer->count; j++)
            if (layer->vertices[j]->box && !layer->vertices[j]->box->has_fixed_ports)
                box_space_ports(layer->vertices[j]->box, compact);
        for (int j = 0; j < layer->count; j++)
            layer->vertices[j]->x = packed[i][j] =
                j ? packed[i][j - 1] + separation(layer->vertices[j - 1], layer->vertices[j]) : 0;
    }
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (int i = 0; i < layers->count; i++) {
            int layer = sweep % 2 ? layers->count - 1 - i : i;
            align_layer(&layers->layers[layer], sweep, packed[layer], blocks);
        }
    /* Wires jam where they start in columns that others end in, so all below a jam moves aside. */
    for (int i = 1, shift = 0; i < layers->count; i++) {
        shift += layers->layers[i - 1].jams;
        for (int j = 0; j < layers->layers[i].count; j++)
            layers->layers[i].vertices[j]->x += shift;
    }
    return set_parts_side_by_side(layers);
}

struct reach {
    int net, left, right;
};

/* Lists how far each net that leaves the layer runs sideways. */
static size_t list_reaches(const struct layer *layer, struct reach *reaches)
{
    size_t count = 0;
    for (int i = 0; i < layer->count; i++) {
        for (const struct link *link = layer->vertices[i]->links[BELOW]; link; link = link->next[BELOW]) {
            int from = link_x(link, ABOVE);
            int to = link_x(link, BELOW);
            if (from == to)
                continue;
            size_t at = 0;
            while (at < count && reaches[at].net != link->net)
                at++;
            if (at == count)
                reaches[count++] = (struct reach){link->net, from, from};
            reaches[at].left = smaller(reaches[at].left, smaller(from, to));
            reaches[at].right = larger(reaches[at].right, larger(from, to));
        }
    }
    return count;
}

static int tracks_below(const struct layer *layer, struct reach *reaches)
{
    size_t count = list_reaches(layer, reaches);
    int tracks = 0;
    for (size_t i = 0; i < count; i++) {
        int abreast = 0;
        for (size_t j = 0; j < count; j++)
            abreast += reaches[j].left <= reaches[i].left && reaches[i].left <= reaches[j].right;
        tracks = larger(tracks, abreast);
    }
    /* Wires that cross may have to step round each other's columns. */
    return tracks + (layer->crossings && tracks > 1 ? 1 + tracks / 4 : 0) + layer->jams * (2 + tracks / 2);
}

bool layers_place(struct layers *layers, struct diagram *diagram)
{
    struct reach *reaches = WEIR_ARENA_NEW(&layers->arena, struct reach, layers->link_count);
    if (!reaches || !assign_columns(layers, diagram->compact))
        return false;
    int y = 0;
    for (int i = 0; i < layers->count; i++) {
        struct layer *layer = &layers->layers[i];
        int height = 0;
        for (int j = 0; j < layer->count; j++) {
            struct drawn_box *box = layer->vertices[j]->box;
            if (!box)
                continue;
            box->area.x = layer->vertices[j]->x;
            box->area.y = y;
            height = larger(height, box->area.height);
        }
        layer->y = y;
        layer->first_track = y + height + (diagram->compact ? 0 : 1);
        y = layer->first_track + tracks_below(layer, reaches);
    }
    return true;
}
