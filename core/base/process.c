/* A keeper stands between weir and the program. It adopts every orphan below it, even one that has left the process
 * group, and ends them all when its line to weir closes, which happens too if weir is killed. It is a fork of a process
 * with threads, so it makes only system calls. */
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The keeper's descriptors, which begin with the program's three. */
enum { INPUT, OUTPUT, ERRORS, LINE, DESCRIPTOR_COUNT };

enum { POLL_MILLISECONDS = 20, GRACE_MILLISECONDS = 2000, MOST_BYTES_LEFT = 1 << 20 };

struct keeper_report {
    int status, folder_errno, start_errno;
};

/* ---- The keeper */

static void signal_children(int signal)
{
    char list[4096];
    int file = open("/proc/thread-self/children", O_RDONLY);
    ssize_t length = read(file, list, sizeof list - 1);
    close(file);
    list[length > 0 ? length : 0] = '\0';
    /* Each number is followed by a space, unless it was cut short. */
    for (char *at = list, *end; *at; at = end + 1) {
        pid_t child = (pid_t)strtol(at, &end, 10);
        if (*end != ' ' || child <= 0)
            break;
        kill(child, signal);
    }
}

/* Gives up on one that it may not signal, such as a program that has become root. */
static void end_descendants(pid_t program, int *status)
{
    kill(-program, SIGTERM);
    for (int waited = 0; waited < 2 * GRACE_MILLISECONDS; waited += POLL_MILLISECONDS) {
        pid_t ended;
        for (int own; (ended = waitpid(-1, &own, WNOHANG)) > 0;)
            *status = ended == program ? own : *status;
        if (ended < 0)
            return;
        if (waited == GRACE_MILLISECONDS)
            kill(-program, SIGKILL);
        if (waited >= GRACE_MILLISECONDS || waited == GRACE_MILLISECONDS / 10)
            signal_children(waited < GRACE_MILLISECONDS ? SIGTERM : SIGKILL);
        poll(NULL, 0, POLL_MILLISECONDS);
    }
}

static int await_program(pid_t program, const sigset_t *signals)
{
    struct pollfd events[] = {{LINE, POLLIN, 0}, {signalfd(-1, signals, 0), POLLIN, 0}};
    struct signalfd_siginfo signal = {0};
    int status = SIGKILL;
    while (poll(events, 2, -1) < 0 ||
           (!events[0].revents && read(events[1].fd, &signal, sizeof signal) > 0 && signal.ssi_signo == SIGCHLD)) {
        int own;
        for (pid_t ended; (ended = waitpid(-1, &own, WNOHANG)) > 0;)
            if (ended == program)
                return own;
    }
    end_descendants(program, &status);
    return status;
}

static _Noreturn void keep(const struct process *process, const posix_spawnattr_t *attributes, int *descriptors)
{
    struct keeper_report report = {0};
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    setsid();
    prctl(PR_SET_NAME, "keeper");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    for (int i = 0; i < DESCRIPTOR_COUNT; i++)
        descriptors[i] = fcntl(descriptors[i], F_DUPFD, DESCRIPTOR_COUNT);
    for (int i = 0; i < DESCRIPTOR_COUNT; i++)
        if (dup3(descriptors[i], i, i == LINE ? O_CLOEXEC : 0) < 0)
            _exit(1);
    closefrom(DESCRIPTOR_COUNT);
    pid_t program = 0;
    if (chdir(process->folder) != 0)
        report.folder_errno = errno;
    else
        report.start_errno = posix_spawnp(&program, process->arguments[0], NULL, attributes,
                                          (char *const *)process->arguments, (char *const *)process->environment);
    if (!report.folder_errno && !report.start_errno)
        report.status = await_program(program, &all);
    _exit(write(LINE, &report, sizeof report) != sizeof report);
}

/* ---- weir's side */

static size_t read_stream(struct process *process, int stream, struct pollfd *event)
{
    char bytes[16384];
    ssize_t count = read(event->fd, bytes, sizeof bytes);
    if (count > 0)
        process->take_output(process, stream, bytes, (size_t)count);
    else if (count == 0)
        event->fd = -1;
    return count > 0 ? (size_t)count : 0;
}

/* It goes by the keeper's report, since a program that was left in the background may hold the pipes for ever. */
static bool follow(struct process *process, const int *ends, struct keeper_report *report)
{
    struct pollfd events[] = {{ends[OUTPUT], POLLIN, 0}, {ends[ERRORS], POLLIN, 0}, {ends[LINE], POLLIN, 0}};
    while (!events[2].revents) {
        if (*process->stopping)
            shutdown(ends[LINE], SHUT_WR);
        poll(events, 3, POLL_MILLISECONDS);
        for (int stream = 0; stream < 2; stream++)
            if (events[stream].revents)
                read_stream(process, stream, &events[stream]);
    }
    for (int stream = 0; stream < 2; stream++)
        for (size_t left = 0, count;
             left <= MOST_BYTES_LEFT && (count = read_stream(process, stream, &events[stream]));)
            left += count;
    return read(ends[LINE], report, sizeof *report) == sizeof *report;
}

/* `own` is weir's end of each. */
static bool open_descriptors(const char *input, int *own, int *keepers)
{
    ssize_t length = (ssize_t)strlen(input);
    keepers[INPUT] = memfd_create("input", MFD_CLOEXEC);
    if (keepers[INPUT] < 0 || pwrite(keepers[INPUT], input, (size_t)length, 0) != length)
        return false;
    for (int i = OUTPUT, pair[2]; i <= LINE; i++) {
        if ((i == LINE ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) : pipe2(pair, O_CLOEXEC)) != 0)
            return false;
        fcntl(own[i] = pair[0], F_SETFL, O_NONBLOCK);
        keepers[i] = pair[1];
    }
    return true;
}

static void close_descriptors(const int *descriptors)
{
    for (int i = 0; i < DESCRIPTOR_COUNT; i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
}

bool process_run(struct process *process, int *status, struct weir_error *error)
{
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    int own[] = {-1, -1, -1, -1}, keepers[] = {-1, -1, -1, -1};
    pid_t keeper = open_descriptors(process->input, own, keepers) ? fork() : -1;
    if (keeper == 0)
        keep(process, &attributes, keepers);
    struct keeper_report report = {.start_errno = keeper < 0 ? errno : 0};
    close_descriptors(keepers);
    bool has_report = keeper < 0 || follow(process, own, &report);
    close_descriptors(own);
    while (keeper > 0 && waitpid(keeper, NULL, 0) < 0 && errno == EINTR)
        continue;
    posix_spawnattr_destroy(&attributes);
    *status = report.status;
    if (report.folder_errno)
        return weir_fail(error, "cannot work in %s: %s", process->folder, strerror(report.folder_errno));
    if (report.start_errno)
        return weir_fail(error, "cannot start %s: %s", process->arguments[0], strerror(report.start_errno));
    return has_report || weir_fail(error, "the process that watched over %s was killed", process->arguments[0]);
}
