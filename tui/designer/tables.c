/* Each feature's actions and panes. The footer, the help and docs/designer.md list the actions in this order. */
#include "designer/shell/panes.h"

extern const struct action_group adding_actions, wiring_actions, component_actions, container_actions, group_actions,
    dialog_actions, typing_actions, preview_actions, step_actions, column_actions, follow_actions, trace_actions,
    finding_actions, run_actions, breakpoint_actions, job_run_actions, history_actions, undo_actions, file_actions,
    flow_actions, connection_actions, parameter_actions, environment_actions, pointing_actions, navigation_actions,
    looks_actions, general_actions;

const struct action_group *const action_groups[] = {
    &adding_actions,     &wiring_actions,    &component_actions,   &container_actions,
    &group_actions,      &dialog_actions,    &typing_actions,      &preview_actions,
    &follow_actions,     &trace_actions,     &finding_actions,     &step_actions,
    &column_actions,     &run_actions,       &breakpoint_actions,  &job_run_actions,
    &history_actions,    &undo_actions,      &file_actions,        &flow_actions,
    &connection_actions, &parameter_actions, &environment_actions, &pointing_actions,
    &navigation_actions, &looks_actions,     &general_actions,     NULL};

extern const struct pane_def flow_pane, details_pane, gauges_pane, findings_pane, timeline_pane, rows_pane,
    variables_pane, log_pane;

const struct pane_def *const pane_defs[PANE_COUNT] = {
    [PANE_FLOW] = &flow_pane,           [PANE_DETAILS] = &details_pane,   [PANE_GAUGES] = &gauges_pane,
    [PANE_FINDINGS] = &findings_pane,   [PANE_TIMELINE] = &timeline_pane, [PANE_ROWS] = &rows_pane,
    [PANE_VARIABLES] = &variables_pane, [PANE_LOG] = &log_pane,
};
