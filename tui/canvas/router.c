/* A* over cells and headings, since a bend costs more than a cell.
 *
 * A wire never enters a box. It may cross another net at a right angle, and follows its own net's bends and
 * crossings for nothing, which makes the wires of one output branch from a trunk. The search looks in a small window
 * first and widens it only if there is no way; in the last resort it may run along another net, so that every wire
 * gets there. */
#include "canvas/router.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    COST_CELL = 1,
    COST_BESIDE_BOX = 2,
    COST_BEND = 8,
    COST_CAPTION = 12,
    COST_CROSSING = 25,
    COST_OVERLAP = 100,
    NO_WAY = -1
};

/* A heap entry packs the estimated total cost, then the cost still to come, then the visit. */
enum { VISIT_BITS = 24, REMAINING_BITS = 18 };
/* The visits that a search with a wide window may make before a rougher one takes over. */
enum { BASE_VISITS = 6000, VISITS_PER_CELL = 20 };
enum { TRACKS_TRIED = 8 };
#define MAX_VISITS ((size_t)1 << VISIT_BITS)

struct route_visit {
    struct point at;
    enum direction heading;
    int cost;
    int previous; /* -1 at the start */
};

struct route_search {
    const struct route_request *request;
    struct area window;
    int first_turn; /* the first line on which it may turn */
    bool may_go_up, may_overlap;
    /* Weighted A*: each cell still to go is counted this many times. Above 1 the path may not be the very cheapest, but
     * a long wire that has to cross many others no longer tries every way round each of them. */
    int weight;
    size_t max_visits; /* it gives up after these */
};

enum direction direction_between(struct point from, struct point to)
{
    if (from.x != to.x)
        return to.x > from.x ? DIRECTION_RIGHT : DIRECTION_LEFT;
    return to.y < from.y ? DIRECTION_UP : DIRECTION_DOWN;
}

struct point point_beside(struct point point, enum direction direction)
{
    return (struct point){point.x + (direction == DIRECTION_RIGHT) - (direction == DIRECTION_LEFT),
                          point.y + (direction == DIRECTION_DOWN) - (direction == DIRECTION_UP)};
}

static bool is_sideways(enum direction direction)
{
    return direction == DIRECTION_LEFT || direction == DIRECTION_RIGHT;
}

static bool same_point(struct point left, struct point right)
{
    return left.x == right.x && left.y == right.y;
}

static int estimate(const struct route_search *search, struct point at, enum direction heading)
{
    struct point to = search->request->to;
    int bends;
    if (heading == DIRECTION_DOWN)
        bends = to.y < at.y ? 4 : to.x == at.x ? 0 : 2;
    else if (heading == DIRECTION_UP)
        bends = 2;
    else
        bends = to.y > at.y && (to.x == at.x || heading == direction_between(at, to)) ? 1 : 3;
    return search->weight * (abs(to.x - at.x) + abs(to.y - at.y)) * COST_CELL + bends * COST_BEND;
}

static void push(struct router *router, const struct route_search *search, struct route_visit visit)
{
    if ((router->visit_count == router->visit_capacity &&
         !WEIR_RESERVE(router->memory, router->visits, router->visit_capacity, router->visit_count + 1)) ||
        (router->heap_count == router->heap_capacity &&
         !WEIR_RESERVE(router->memory, router->heap, router->heap_capacity, router->heap_count + 1)) ||
        router->visit_count == MAX_VISITS) {
        router->failed = true;
        return;
    }
    int remaining = estimate(search, visit.at, visit.heading);
    uint64_t entry = (uint64_t)(visit.cost + remaining) << REMAINING_BITS;
    entry = (entry | (uint64_t)smaller(remaining, (1 << REMAINING_BITS) - 1)) << VISIT_BITS | router->visit_count;
    router->visits[router->visit_count++] = visit;
    size_t at = router->heap_count++;
    for (; at > 0 && router->heap[(at - 1) / 2] > entry; at = (at - 1) / 2)
        router->heap[at] = router->heap[(at - 1) / 2];
    router->heap[at] = entry;
}

static int pop(struct router *router)
{
    uint64_t *heap = router->heap;
    uint64_t first = heap[0];
    uint64_t last = heap[--router->heap_count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < router->heap_count; at = child) {
        child += child + 1 < router->heap_count && heap[child + 1] < heap[child];
        if (last <= heap[child])
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return (int)(first & (MAX_VISITS - 1));
}

static bool is_foreign(int owner, int net)
{
    return owner && owner != net;
}

static int turning_cost(const struct route_search *search, const struct spot *here, enum direction heading)
{
    int net = search->request->net;
    if (is_foreign(here->across, net) || is_foreign(here->down, net) || is_foreign(here->kept_for, net))
        return search->may_overlap ? COST_OVERLAP : NO_WAY;
    return here->arms & DIRECTION_BIT(heading) ? 0 : COST_BEND;
}

static int entering_cost(const struct route_search *search, const struct spot *there, enum direction heading)
{
    int net = search->request->net;
    int down = there->down ? there->down : there->kept_for;
    int along = is_sideways(heading) ? there->across : down;
    int crossed = is_sideways(heading) ? down : there->across;
    if (there->ground == GROUND_BOX)
        return NO_WAY;
    if (is_foreign(along, net))
        return search->may_overlap ? COST_OVERLAP : NO_WAY;
    if (along && there->arms & DIRECTION_BIT(opposite(heading)))
        return COST_CELL;
    return COST_CELL + (is_foreign(crossed, net) ? COST_CROSSING : 0) +
           (there->ground == GROUND_CAPTION ? COST_CAPTION : 0) +
           (there->ground == GROUND_BESIDE_BOX ? COST_BESIDE_BOX : 0);
}

static bool has_been_reached(const struct plane *plane, const struct spot *spot, enum direction heading)
{
    return spot->search == plane->searches && spot->arrivals & DIRECTION_BIT(heading);
}

static void try_move(struct router *router, const struct route_search *search, int from, const struct spot *here,
                     enum direction heading)
{
    struct route_visit visit = router->visits[from];
    struct point next = point_beside(visit.at, heading);
    int turn = heading == visit.heading ? 0 : turning_cost(search, here, heading);
    if (turn == NO_WAY || !area_holds(search->window, next.x, next.y))
        return;
    const struct spot *there = plane_spot(router->plane, next.x, next.y);
    router->failed |= !there;
    if (!there || has_been_reached(router->plane, there, heading))
        return;
    bool arrives = heading == DIRECTION_DOWN && same_point(next, search->request->to);
    int move_cost = arrives ? COST_CELL : entering_cost(search, there, heading);
    if (move_cost != NO_WAY)
        push(router, search, (struct route_visit){next, heading, visit.cost + turn + move_cost, from});
}

/* Gives the visit that arrives, or -1. */
static int run_search(struct router *router, const struct route_search *search)
{
    struct plane *plane = router->plane;
    plane->searches++;
    router->visit_count = router->heap_count = 0;
    push(router, search, (struct route_visit){search->request->from, DIRECTION_DOWN, 0, -1});
    while (router->heap_count && !router->failed && router->visit_count < search->max_visits) {
        int index = pop(router);
        struct route_visit visit = router->visits[index];
        if (index && visit.heading == DIRECTION_DOWN && same_point(visit.at, search->request->to))
            return index;
        struct spot *here = plane_spot(plane, visit.at.x, visit.at.y);
        router->failed |= !here;
        if (!here || has_been_reached(plane, here, visit.heading))
            continue;
        here->arrivals =
            (uint8_t)((here->search == plane->searches ? here->arrivals : 0) | DIRECTION_BIT(visit.heading));
        here->search = plane->searches;

        try_move(router, search, index, here, visit.heading);
        if (!index || visit.at.y < search->first_turn)
            continue;
        bool sideways = is_sideways(visit.heading);
        try_move(router, search, index, here, sideways ? DIRECTION_DOWN : DIRECTION_LEFT);
        if (!sideways || search->may_go_up)
            try_move(router, search, index, here, sideways ? DIRECTION_UP : DIRECTION_RIGHT);
    }
    return -1;
}

/* Writes the corners so that they end at `end`, if that is given. Returns their number. */
static size_t trace_back(const struct router *router, int arrival, struct point *end)
{
    size_t count = 0;
    const struct route_visit *later = NULL;
    for (int index = arrival; index >= 0; index = later->previous) {
        const struct route_visit *visit = &router->visits[index];
        if (!later || later->heading != visit->heading || visit->previous < 0) {
            count++;
            if (end)
                *--end = visit->at;
        }
        later = visit;
    }
    return count;
}

/* Adds the cost of going straight on to `to`, from a bend or the start. False if it is blocked or reaches `limit`. */
static bool follow(const struct router *router, const struct route_search *search, struct point at, struct point to,
                   int limit, int *cost)
{
    enum direction heading = direction_between(at, to);
    if (!same_point(at, search->request->from)) {
        struct spot here = plane_read(router->plane, at.x, at.y);
        int turn = turning_cost(search, &here, heading);
        if (turn == NO_WAY)
            return false;
        *cost += turn;
    }
    while (!same_point(at, to) && *cost < limit) {
        at = point_beside(at, heading);
        struct spot there = plane_read(router->plane, at.x, at.y);
        int move_cost = same_point(at, search->request->to) ? COST_CELL : entering_cost(search, &there, heading);
        if (move_cost == NO_WAY)
            return false;
        *cost += move_cost;
    }
    return *cost < limit;
}

/* Between two layers the cheapest way is nearly always down, along one track, and down again. Trying the highest few
 * tracks that are open is much quicker than a search. Gives the number of corners, or 0 if no track is open. */
static size_t find_track(const struct router *router, const struct route_search *search, struct point corners[4])
{
    struct point from = search->request->from;
    struct point to = search->request->to;
    int lowest_cost = INT_MAX;
    corners[0] = from;
    corners[1] = corners[3] = to;
    if (from.x == to.x)
        return follow(router, search, from, to, lowest_cost, &(int){0}) ? 2 : 0;
    int unhindered = abs(to.x - from.x) * COST_CELL + (to.y - from.y) * COST_CELL + 2 * COST_BEND;
    for (int y = search->first_turn, open = 0; y < to.y && lowest_cost > unhindered && open < TRACKS_TRIED; y++) {
        struct point start = {from.x, y};
        struct point end = {to.x, y};
        int cost = 0;
        /* The track comes last, since it is the longest part. */
        if (follow(router, search, from, start, lowest_cost, &cost) &&
            follow(router, search, end, to, lowest_cost, &cost) &&
            follow(router, search, start, end, lowest_cost, &cost)) {
            lowest_cost = cost;
            corners[1] = start;
            corners[2] = end;
        }
        open += lowest_cost < INT_MAX;
    }
    return lowest_cost < INT_MAX ? 4 : 0;
}

static bool make_room(struct router *router, struct weir_arena *arena, struct wire_path *path, size_t count)
{
    *path = (struct wire_path){WEIR_ARENA_NEW(arena, struct point, count), count};
    router->failed |= !path->points;
    return path->points != NULL;
}

static struct area window_around(const struct router *router, const struct route_request *request, int columns,
                                 int lines)
{
    struct area ends = path_segment(&(struct wire_path){(struct point[]){request->from, request->to}, 2}, 0);
    struct area window = {ends.x - columns, ends.y - lines, ends.width + 2 * columns, ends.height + 2 * lines};
    return area_overlap(window, router->plane->bounds);
}

bool router_find(struct router *router, const struct route_request *request, struct weir_arena *arena,
                 struct wire_path *path)
{
    int length = abs(request->to.x - request->from.x) + abs(request->to.y - request->from.y);
    int weight = length < 60 ? 1 : 3;
    size_t max_visits = BASE_VISITS + VISITS_PER_CELL * (size_t)length;
    const struct route_search searches[] = {
        {request, window_around(router, request, 3, 0), request->first_track, false, false, weight, 10 * max_visits},
        {request, window_around(router, request, 30, 10), INT_MIN, true, false, weight, max_visits},
        {request, window_around(router, request, 60, 20), INT_MIN, true, false, 10, max_visits},
        {request, router->plane->bounds, INT_MIN, true, true, COST_OVERLAP, MAX_VISITS},
    };
    struct point corners[4];
    size_t count = request->is_between_layers ? find_track(router, &searches[0], corners) : 0;
    if (count)
        return make_room(router, arena, path, count) && memcpy(path->points, corners, count * sizeof *corners);
    for (size_t i = request->is_between_layers ? 0 : 1; i < WEIR_COUNT(searches) && !router->failed; i++) {
        int arrival = run_search(router, &searches[i]);
        if (arrival < 0)
            continue;
        router->overlaps += searches[i].may_overlap;
        return make_room(router, arena, path, trace_back(router, arrival, NULL)) &&
               trace_back(router, arrival, path->points + path->count);
    }
    return false;
}

static void add_arm(struct router *router, struct point at, enum direction direction, int net)
{
    struct spot *spot = plane_spot(router->plane, at.x, at.y);
    router->failed |= !spot;
    if (spot) {
        spot->arms |= (uint8_t)DIRECTION_BIT(direction);
        *(is_sideways(direction) ? &spot->across : &spot->down) = net;
    }
}

void router_lay(struct router *router, const struct wire_path *path, int net)
{
    for (size_t i = 0; i + 1 < path->count; i++) {
        enum direction heading = direction_between(path->points[i], path->points[i + 1]);
        for (struct point at = path->points[i]; !same_point(at, path->points[i + 1]);) {
            add_arm(router, at, heading, net);
            at = point_beside(at, heading);
            add_arm(router, at, opposite(heading), net);
        }
    }
}

void router_free(struct router *router)
{
    weir_free(router->visits);
    weir_free(router->heap);
}
