#include "io/db/postgres/postgres.h"

#include <poll.h>
#include <stdlib.h>

enum { POLL_MILLISECONDS = 50, POLLS_BEFORE_LOCK_CHECK = 20, MAX_POLLS_BETWEEN_CHECKS = 600 };

bool channel_fail(struct postgres_channel *channel, struct weir_error *error)
{
    channel->rows_at_fault = false;
    weir_fail(error, "%s", channel->pq->PQerrorMessage(channel->connection));
    error_flatten(error);
    return channel->pq->PQstatus(channel->connection) != CONNECTION_OK &&
           fail_connection_lost(channel->database, error);
}

static void fail_with_result(struct postgres_channel *channel, const PGresult *result, struct weir_error *error)
{
    const struct libpq *pq = channel->pq;
    const char *state = pq->PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = pq->PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *detail = pq->PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
    const char *context = pq->PQresultErrorField(result, PG_DIAG_CONTEXT);
    const char *severity = pq->PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED);
    if (!state || !message) {
        channel_fail(channel, error);
        return;
    }
    const char *copy = context ? strstr(context, "COPY ") : NULL, *line = copy ? strstr(copy, ", line ") : NULL;
    /* Bad data, a broken constraint, a view's check, a value too large for an index, or a trigger's own error. */
    channel->rows_at_fault = is_among(weir_label_format("%.2s", state).text, " 22 23 44 54 P0 ");
    const char *routine = pq->PQresultErrorField(result, PG_DIAG_SOURCE_FUNCTION);
    channel->rows_at_fault |=
        routine && strcmp(routine, "ExecWithCheckOptions") == 0; /* a policy, and no lack of a right */
    channel->line = line ? strtoull(line + strlen(", line "), NULL, 10) : 0;
    detail = detail ? detail : pq->PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);
    weir_fail(error, "%s%s%s", message, detail ? ". " : "", detail ? detail : "");
    error_flatten(error);
    if (severity && strcmp(severity, "ERROR") != 0)
        fail_connection_lost(channel->database, error);
}

static bool await(struct postgres_channel *channel, short events, struct weir_error *error)
{
    struct pollfd socket = {.fd = channel->pq->PQsocket(channel->connection), .events = events};
    unsigned polls = 0, next_check = POLLS_BEFORE_LOCK_CHECK;
    while (socket.fd >= 0 && poll(&socket, 1, POLL_MILLISECONDS) <= 0) {
        bool checks = ++polls == next_check && !channel->is_monitor;
        if (checks)
            next_check += MIN(polls, MAX_POLLS_BETWEEN_CHECKS);
        if (database_is_stopping(channel->database) ? !weir_fail(error, "cancelled")
                                                    : checks && !channel_check_wait(channel, error))
            return channel->rows_at_fault = false;
    }
    return channel->pq->PQconsumeInput(channel->connection) || channel_fail(channel, error);
}

bool channel_receive(struct postgres_channel *channel, struct weir_error *error)
{
    return await(channel, POLLIN, error);
}

static bool flush(struct postgres_channel *channel, struct weir_error *error)
{
    int pending;
    while ((pending = channel->pq->PQflush(channel->connection)) > 0)
        if (!await(channel, POLLIN | POLLOUT, error))
            return false;
    return pending == 0 || channel_fail(channel, error);
}

static bool begins_copy(ExecStatusType status)
{
    return status == PGRES_COPY_IN || status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH;
}

static const char *written_form(const struct libpq *pq, const PGresult *row, int field)
{
    const char *text = pq->PQgetvalue(row, 0, field);
    if (pq->PQgetisnull(row, 0, field))
        return NULL;
    if (pq->PQftype(row, field) == PG_BOOL)
        return *text == 't' ? "true" : "false";
    return pq->PQftype(row, field) == PG_BYTEA ? text + strlen("\\x") : text;
}

/* Rows come one at a time, and then one result ends them. A procedure's row may come in that. */
static bool take_row(struct postgres_channel *channel, const PGresult *row)
{
    const struct libpq *pq = channel->pq;
    ExecStatusType status = pq->PQresultStatus(row);
    if (!channel->result || (status != PGRES_SINGLE_TUPLE && status != PGRES_TUPLES_OK))
        return true;
    if (!channel->is_within_rows)
        sql_result_start(channel->result);
    channel->is_within_rows = status == PGRES_SINGLE_TUPLE;
    bool taken = true, is_first = !channel->result->rows && pq->PQntuples(row);
    for (int field = 0; taken && is_first && field < pq->PQnfields(row); field++)
        taken = sql_result_add(channel->result, pq->PQfname(row, field), written_form(pq, row, field));
    channel->result->rows += (uint64_t)pq->PQntuples(row);
    return taken;
}

PGresult *channel_finish(struct postgres_channel *channel, int sent, struct weir_error *error)
{
    const struct libpq *pq = channel->pq;
    PGresult *last = NULL;
    bool listening = (sent > 0 || channel_fail(channel, error)) && flush(channel, error), failed = !listening;
    while (listening) {
        if (pq->PQisBusy(channel->connection)) {
            struct weir_error later;
            listening = channel_receive(channel, failed ? &later : error);
            failed |= !listening;
            continue;
        }
        PGresult *result = pq->PQgetResult(channel->connection);
        if (!result)
            break;
        pq->PQclear(last);
        last = result;
        if (!failed && pq->PQresultStatus(result) == PGRES_FATAL_ERROR) {
            fail_with_result(channel, result, error);
            failed = true;
        }
        failed |= !take_row(channel, result);
        if (*pq->PQcmdTuples(result))
            channel->changed = strtoull(pq->PQcmdTuples(result), NULL, 10);
        listening = !begins_copy(pq->PQresultStatus(result));
    }
    if (!failed)
        return last;
    pq->PQclear(last);
    return NULL;
}

bool channel_complete(struct postgres_channel *channel, int sent, struct weir_error *error)
{
    PGresult *result = channel_finish(channel, sent, error);
    channel->pq->PQclear(result);
    return result != NULL;
}

bool channel_ask(struct postgres_channel *channel, const char *sql, struct weir_arena *arena,
                 struct database_answer *answer, struct weir_error *error)
{
    const struct libpq *pq = channel->pq;
    channel->rows_at_fault = false;
    PGresult *result = sql ? channel_finish(channel, pq->PQsendQuery(channel->connection, sql), error) : NULL;
    bool done = result != NULL;
    for (int row = 0; done && answer && row < pq->PQntuples(result); row++)
        for (int field = 0; done && field < pq->PQnfields(result); field++)
            done = answer_add(answer, arena, pq->PQgetvalue(result, row, field));
    pq->PQclear(result);
    return done;
}

bool channel_run(struct postgres_channel *channel, const char *sql, struct weir_error *error)
{
    return channel_ask(channel, sql, NULL, NULL, error);
}

bool channel_put_rows(struct postgres_channel *channel, const char *bytes, size_t size, struct weir_error *error)
{
    const size_t piece = 64 * KILOBYTE; /* libpq moves what it could not send, so its buffer is kept short */
    for (size_t done = 0; done < size; done += piece) {
        if (channel->pq->PQputCopyData(channel->connection, bytes + done, (int)MIN(piece, size - done)) <= 0)
            return channel_fail(channel, error);
        if (!flush(channel, error))
            return false;
    }
    return true;
}

bool channel_end_rows(struct postgres_channel *channel, struct weir_error *error)
{
    return channel_complete(channel, channel->pq->PQputCopyEnd(channel->connection, NULL), error);
}
