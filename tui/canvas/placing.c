/* Columns and lines for the layers.
 *
 * Columns come from sweeps down and up. Each node wishes for the column that makes its links to the layer before
 * straight. Neighbours whose wishes would overlap are pooled into a block that moves as one, to the mean of the
 * wishes that matter most: a passage's before a box's, so that long wires run straight.
 *
 * Between two layers go as many tracks as there are nets running sideways at any one column. */
#include "canvas/layers.h"

#include <limits.h>
#include <math.h>

#define SWEEPS 5 /* odd, so that the last one goes down */

enum rank { RANK_INDIFFERENT, RANK_BOX, RANK_PASSAGE, RANK_PASSAGE_BETWEEN_PASSAGES };

struct block {
    int first; /* its first node's place */
    enum rank rank;
    double sum; /* of the wishes of that rank, each for the column where the layer would start if it were packed */
    int count;
};

static int node_width(const struct node *node)
{
    return node->box ? node->box->area.width : 1;
}

/* The columns that a node takes up on the line below the boxes, from its own x. */
static struct area caption_span(const struct node *node)
{
    if (!node->box)
        return (struct area){0, 0, 1, 1};
    struct area span = {0};
    const struct box at_origin = {.area = {0, 0, node->box->area.width, node->box->area.height}};
    for (size_t i = 0; i < node->box->output_count; i++) {
        const struct port *port = &node->box->outputs[i];
        span = area_union(span, (struct area){port->x, 0, 1, 1});
        span = area_union(span, caption_area(&at_origin, port, port->caption_wanted));
    }
    return span;
}

/* The least distance from one node's x to the next one's. */
static int separation(const struct node *left, const struct node *right)
{
    int distance = node_width(left) + (left->box || right->box ? BOX_GAP : 1);
    struct area before = caption_span(left);
    struct area after = caption_span(right);
    return before.width && after.width ? larger(distance, before.x + before.width + 1 - after.x) : distance;
}

static struct block wish(const struct node *node, enum side side, int packed_x)
{
    int sum = 0;
    int count = 0;
    int by_passage = 0;
    int passages = 0;
    for (const struct link *link = node->links[side]; link; link = link->next[side]) {
        int straight = link_x(link, side) - link->offsets[side == ABOVE ? BELOW : ABOVE];
        sum += straight;
        count++;
        if (!link->nodes[side]->box) {
            by_passage = straight;
            passages++;
        }
    }
    if (!count)
        return (struct block){node->place, RANK_INDIFFERENT, node->x - packed_x, 1};
    enum rank rank = node->box ? RANK_BOX : passages ? RANK_PASSAGE_BETWEEN_PASSAGES : RANK_PASSAGE;
    return (struct block){node->place, rank, (passages == 1 ? by_passage : (double)sum / count) - packed_x, 1};
}

static int block_start(const struct block *block)
{
    return (int)floor(block->sum / block->count + 0.5);
}

static void pool(struct block *left, const struct block *right)
{
    if (right->rank > left->rank) {
        *left = (struct block){left->first, right->rank, right->sum, right->count};
    } else if (right->rank == left->rank) {
        left->sum += right->sum;
        left->count += right->count;
    }
}

static void align_layer(const struct layer *layer, enum side side, const int *packed, struct block *blocks)
{
    int count = 0;
    for (int i = 0; i < layer->count; i++) {
        blocks[count++] = wish(layer->nodes[i], side, packed[i]);
        for (; count > 1 && block_start(&blocks[count - 2]) > block_start(&blocks[count - 1]); count--)
            pool(&blocks[count - 2], &blocks[count - 1]);
    }
    for (int i = layer->count; i-- > 0;) {
        count -= i < blocks[count - 1].first;
        layer->nodes[i]->x = block_start(&blocks[count - 1]) + packed[i];
    }
}

static bool assign_columns(struct layers *layers)
{
    struct block *blocks = WEIR_ARENA_NEW(&layers->arena, struct block, layers->node_count);
    int **packed = WEIR_ARENA_NEW(&layers->arena, int *, (size_t)layers->count);
    if (!blocks || !packed)
        return false;
    for (int i = 0; i < layers->count; i++) {
        const struct layer *layer = &layers->layers[i];
        packed[i] = WEIR_ARENA_NEW(&layers->arena, int, (size_t)layer->count);
        if (!packed[i])
            return false;
        for (int j = 0; j < layer->count; j++)
            layer->nodes[j]->x = packed[i][j] =
                j ? packed[i][j - 1] + separation(layer->nodes[j - 1], layer->nodes[j]) : 0;
    }
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (int i = 0; i < layers->count; i++) {
            int layer = sweep % 2 ? layers->count - 1 - i : i;
            align_layer(&layers->layers[layer], sweep % 2 ? BELOW : ABOVE, packed[layer], blocks);
        }
    /* Wires jam where they start in columns that others end in, so all below a jam moves aside. */
    for (int i = 1, shift = 0; i < layers->count; i++) {
        shift += layers->layers[i - 1].jams;
        for (int j = 0; j < layers->layers[i].count; j++)
            layers->layers[i].nodes[j]->x += shift;
    }
    int leftmost = INT_MAX;
    for (size_t i = 0; i < layers->node_count; i++)
        leftmost = smaller(leftmost, layers->nodes[i].x);
    for (size_t i = 0; i < layers->node_count; i++)
        layers->nodes[i].x -= leftmost;
    return true;
}

struct reach {
    int net, left, right;
};

/* Lists how far each net that leaves the layer runs sideways. */
static size_t list_reaches(const struct layer *layer, struct reach *reaches)
{
    size_t count = 0;
    for (int i = 0; i < layer->count; i++) {
        size_t first = count;
        for (const struct link *link = layer->nodes[i]->links[BELOW]; link; link = link->next[BELOW]) {
            int from = link_x(link, ABOVE);
            int to = link_x(link, BELOW);
            if (from == to)
                continue;
            size_t at = first;
            while (at < count && reaches[at].net != link->net)
                at++;
            if (at == count)
                reaches[count++] = (struct reach){link->net, from, from};
            reaches[at].left = smaller(reaches[at].left, to);
            reaches[at].right = larger(reaches[at].right, to);
        }
    }
    return count;
}

static int tracks_below(const struct layer *layer, struct reach *reaches)
{
    size_t count = list_reaches(layer, reaches);
    int most = 0;
    for (size_t i = 0; i < count; i++) {
        int abreast = 0;
        for (size_t j = 0; j < count; j++)
            abreast += reaches[j].left <= reaches[i].left && reaches[i].left <= reaches[j].right;
        most = larger(most, abreast);
    }
    /* Wires that cross may have to step round each other's columns. */
    return most + (layer->crossings && most > 1 ? 1 + most / 4 : 0) + layer->jams * (2 + most / 2);
}

bool layers_place(struct layers *layers, struct diagram *diagram)
{
    struct reach *reaches = WEIR_ARENA_NEW(&layers->arena, struct reach, layers->link_count);
    if (!reaches || !assign_columns(layers))
        return false;
    int y = 0;
    for (int i = 0; i < layers->count; i++) {
        struct layer *layer = &layers->layers[i];
        int height = 0;
        for (int j = 0; j < layer->count; j++) {
            struct box *box = layer->nodes[j]->box;
            if (!box)
                continue;
            box->area.x = layer->nodes[j]->x;
            box->area.y = y;
            height = larger(height, box->area.height);
        }
        layer->y = y;
        layer->first_track = y + height + (diagram->compact ? 0 : 1);
        y = layer->first_track + tracks_below(layer, reaches);
    }
    return true;
}
