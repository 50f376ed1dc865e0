/* The component that bounds the run's speed. */
#include "tools/doctor/examination.h"

/* Some component is always the busiest. It is a finding when the run is long, and mostly that one's work. */
enum { SECONDS_WORTH_A_FINDING = 2, DOMINANT_PERCENT = 70 };

static void advise(struct examination *exam, const struct weir_component *component)
{
    if (has_role(component, ROLE_LOOKUP) && !has_setting(component, "cache", "full"))
        offer_cache_mode(exam, component, "full", NULL);
    else if (traits_of(component)->speed_advice)
        add_fix(exam, traits_of(component)->speed_advice, NULL);
    else if (gauge_in(&exam->evidence, component)->spilled_bytes)
        ADVISE("it spills: raise --memory, or point --temp-dir at a faster disk");
    else
        ADVISE("it works on all threads, so give it fewer rows or columns, or the run more cores");
}

void find_slowest(struct examination *exam, const struct weir_component *component)
{
    const struct weir_snapshot *gauges = exam->evidence.gauges;
    const struct weir_component_gauge *own = gauge_in(&exam->evidence, component), *busiest = NULL;
    uint64_t total = 0;
    for (size_t i = 0; gauges && i < gauges->component_count; i++) {
        total += gauges->components[i].busy_nanoseconds;
        if (!busiest || gauges->components[i].busy_nanoseconds > busiest->busy_nanoseconds)
            busiest = &gauges->components[i];
    }
    if (own != busiest || !total)
        return;
    unsigned percent = (unsigned)(100 * own->busy_nanoseconds / total);
    double seconds = gauges->seconds * exam->evidence.scale;
    exam->diagnosis->busiest = SAY("%s takes %u%% of the working time", component->name, percent);
    /* Reading a file is the least that a flow can do, and a trial does not write. */
    bool reads_a_file = component->type->group == WEIR_SOURCE && !weir_node_get(component->node, "connection");
    if (seconds < SECONDS_WORTH_A_FINDING || percent < DOMINANT_PERCENT || reads_a_file)
        return;
    add_finding(exam, "slowest", component,
                "%s bounds the speed: it takes %u%% of the working time, in a run of about %.0f s.", component->name,
                percent, seconds);
    advise(exam, component);
}
