// The library that is preloaded into a Google Benchmark program, to stop it after each run of its loop.
//
// Google Benchmark's timer reads the wall clock and then a CPU clock, when it starts and when it stops. A barrier comes
// just before a run's first start, and the same barrier just after its last stop, which tells that from `PauseTiming`.
// No reading is changed, so the program's own results stay true, and the engine checks our sums against them.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#define MOST_SPANS 20000

struct usage {
  int64_t wall, thread, process, waited, sleeps;
  bool has_scheduling;
};

static int (*real_clock_gettime)(clockid_t, struct timespec *);
static int (*real_broadcast)(pthread_cond_t *);
static __thread bool is_main_thread __attribute__((tls_model("initial-exec")));
static FILE *to_engine;
static bool is_profiled;
static int64_t last_wall, resumed;
static int64_t spans[MOST_SPANS][2];

static struct {
  // The last barrier before the timer started.
  pthread_cond_t *barrier;
  struct usage began;
  bool has_started, is_timing;
  clockid_t cpu_clock;
  int64_t started_wall, started_cpu, wall, cpu;
  size_t spans;
} run;

static void forget_main_thread(void) { is_main_thread = false; }

__attribute__((constructor)) static void load(int count, char **arguments) {
  // The engine may have linked the program in another layout, which then runs in its place.
  const char *program = getenv("PHOTOFINISH_PROGRAM"), *layout = getenv("PHOTOFINISH_LAYOUT");
  char own[PATH_MAX] = {0};
#ifdef __GLIBC__
  // Only glibc gives a constructor the arguments.
  if (program != NULL && layout != NULL && readlink("/proc/self/exe", own, sizeof own - 1) > 0 &&
      strcmp(own, program) == 0 && count > 0) {
    execv(layout, arguments);
  }
#endif
  real_clock_gettime = dlsym(RTLD_NEXT, "clock_gettime");
  is_main_thread = real_clock_gettime != NULL;
  pthread_atfork(NULL, NULL, forget_main_thread);
}

static int64_t nanoseconds(const struct timespec *time) { return (int64_t)time->tv_sec * 1000000000 + time->tv_nsec; }

static int64_t now(clockid_t clock) {
  struct timespec time = {0};
  real_clock_gettime(clock, &time);
  return nanoseconds(&time);
}

static int64_t between(int64_t least, int64_t value, int64_t most) {
  if (value > most) value = most;
  return value < least ? least : value;
}

static struct usage read_usage(void) {
  struct usage usage = {0};
  struct rusage own = {0};
  char text[96] = {0};
  int file = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
  if (file >= 0) {
    usage.has_scheduling = read(file, text, sizeof text - 1) > 0 && sscanf(text, "%*s %" SCNd64, &usage.waited) == 1;
    close(file);
  }
  getrusage(RUSAGE_SELF, &own);
  usage.sleeps = own.ru_nvcsw;
  usage.thread = now(CLOCK_THREAD_CPUTIME_ID);
  usage.process = now(CLOCK_PROCESS_CPUTIME_ID);
  usage.wall = now(CLOCK_MONOTONIC);
  return usage;
}

static bool connect_to_engine(void) {
  const char *path = getenv("PHOTOFINISH_WORKER_SOCKET");
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  if (path == NULL || strlen(path) >= sizeof address.sun_path) return false;
  strcpy(address.sun_path, path);
  int file = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (file >= 0 && connect(file, (struct sockaddr *)&address, sizeof address) == 0) to_engine = fdopen(file, "w");
  return to_engine != NULL;
}

static void report(struct usage ended) {
  int64_t others = (ended.process - run.began.process) - (ended.thread - run.began.thread);
  bool is_of_process = run.cpu_clock == CLOCK_PROCESS_CPUTIME_ID;
  others = between(0, others, is_of_process ? run.cpu : INT64_MAX);
  int64_t thread = is_of_process ? run.cpu - others : run.cpu;
  fprintf(to_engine, "{\"wall_ns\":%" PRId64 ",\"cpu_ns\":%" PRId64 ",\"thread_cpu_ns\":%" PRId64, run.wall,
          thread + others, thread);
  fprintf(to_engine, ",\"own_cpu_ns\":%" PRId64 ",\"loop_ns\":%" PRId64 ",\"outside_ns\":%" PRId64, run.cpu,
          ended.wall - run.began.wall, resumed == 0 ? 0 : run.began.wall - resumed);
  if (ended.has_scheduling && run.began.has_scheduling) {
    int64_t sleeps = ended.sleeps - run.began.sleeps;
    // A wait that may have been in a pause must not cancel a sleep in the timed part.
    int64_t paused = sleeps > 0 ? ended.wall - run.began.wall - run.wall : 0;
    fprintf(to_engine, ",\"scheduling\":{\"run_ns\":%" PRId64 ",\"wait_ns\":%" PRId64 ",\"sleeps\":%" PRId64 "}", thread,
            between(0, ended.waited - run.began.waited - paused, run.wall - thread), sleeps);
  }
  fputs(",\"timed_spans\":[", to_engine);
  for (size_t span = 0; span < run.spans; span++) {
    fprintf(to_engine, "%s[%" PRId64 ",%" PRId64 "]", span == 0 ? "" : ",", spans[span][0], spans[span][1]);
  }
  fputs("]}\n", to_engine);
  fflush(to_engine);
}

// Reports the run, and waits until the engine wants the next.
static void end_run(void) {
  struct usage ended = read_usage();
  char request[32] = {0};
  ssize_t length = 0;
  if (to_engine != NULL || connect_to_engine()) {
    report(ended);
    do length = read(fileno(to_engine), request, sizeof request - 1);
    while (length < 0 && errno == EINTR);
  }
  is_main_thread = length > 0;
  is_profiled = strncmp(request, "profile", strlen("profile")) == 0;
  memset(&run, 0, sizeof run);
  resumed = now(CLOCK_MONOTONIC);
}

static void start_or_stop_timer(clockid_t clock, int64_t cpu) {
  if (run.is_timing) {
    run.wall += last_wall - run.started_wall;
    run.cpu += cpu - run.started_cpu;
  }
  if (is_profiled && run.spans < MOST_SPANS) {
    // A span begins after the CPU clock's system call, where a tracer's signals gather.
    if (run.is_timing) spans[run.spans++][1] = last_wall;
    else spans[run.spans][0] = now(CLOCK_MONOTONIC);
  }
  run.started_wall = last_wall;
  run.started_cpu = cpu;
  run.cpu_clock = clock;
  run.has_started = true;
  run.is_timing = !run.is_timing;
}

int clock_gettime(clockid_t clock, struct timespec *time) {
  // An allocator may read the clock before any constructor has run.
  if (real_clock_gettime == NULL) return syscall(SYS_clock_gettime, clock, time);
  int result = real_clock_gettime(clock, time);
  if (result == 0 && is_main_thread && run.barrier != NULL) {
    if (clock == CLOCK_MONOTONIC) last_wall = nanoseconds(time);
    bool is_cpu = clock == CLOCK_THREAD_CPUTIME_ID || clock == CLOCK_PROCESS_CPUTIME_ID;
    if (is_cpu) start_or_stop_timer(clock, nanoseconds(time));
  }
  return result;
}

int pthread_cond_broadcast(pthread_cond_t *condition) {
  if (real_broadcast == NULL) {
    void *found = NULL;
#ifdef __GLIBC__
    // Before glibc 2.36, `dlsym` finds an obsolete version of it on x86.
    found = dlvsym(RTLD_NEXT, "pthread_cond_broadcast", "GLIBC_2.3.2");
#endif
    real_broadcast = found != NULL ? found : dlsym(RTLD_NEXT, "pthread_cond_broadcast");
  }
  int result = real_broadcast(condition), error = errno;
  if (is_main_thread && !run.has_started) {
    run.barrier = condition;
    run.began = read_usage();
  } else if (is_main_thread && condition == run.barrier) {
    end_run();
  }
  errno = error;
  return result;
}

// From 1.9.3 on, the library starts its program again without address randomisation. All pairs would then share one
// layout, and agree on any error that comes from it. `setarch` is the user's own choice.
int personality(unsigned long wanted) {
  bool is_query = (unsigned)wanted == 0xffffffff;
  if (!is_query && (wanted & ADDR_NO_RANDOMIZE) && strcmp(program_invocation_short_name, "setarch") != 0) {
    errno = EPERM;
    return -1;
  }
  return syscall(SYS_personality, wanted);
}
