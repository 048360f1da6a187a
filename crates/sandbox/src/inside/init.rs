//! The first process inside a sandbox. It starts the job's command, times it and watches its limits.
//! When it ends, the kernel kills everything else in there.

use std::io::{self, BufReader};
use std::os::fd::{AsFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{self, Command, ExitCode, ExitStatus, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, thread};

use nix::errno::Errno;
use nix::sys::prctl;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::wait::{WaitStatus, wait};
use nix::unistd::Pid;

use super::{system_calls, usage};
use crate::messages::{self, Event, StartRequest};
use crate::mounts::CHECKOUT;

/// The hidden command of the `photofinish` program that calls [`serve`].
pub const COMMAND: &str = "sandbox-init";
const WATCH_PERIOD: Duration = Duration::from_millis(100);
/// Added to `RLIMIT_NPROC`, since the kernel counts all of a user's processes, including other jobs'.
const ROOM_FOR_OTHER_PROCESSES: u64 = 4096;

/// `program` is the descriptor through which this process was started.
pub fn serve(program: RawFd) -> ExitCode {
    let Err(error) = supervise(program) else { return ExitCode::SUCCESS };
    eprintln!("{error}");
    ExitCode::FAILURE
}

fn supervise(program: RawFd) -> io::Result<()> {
    nix::unistd::close(program)?;
    let line = Arc::new(UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?));
    let request: StartRequest = messages::receive(&mut BufReader::new(&*line))?;
    restrict(&request)?;
    watch(&line, &request)?;

    let mut command = Command::new(&request.program);
    command.args(&request.arguments).env_clear().envs(request.variables).current_dir(CHECKOUT);
    // The command gets its own process group, so that the engine can stop it without stopping us.
    command.stdin(Stdio::null()).process_group(0);
    if request.account.drops_root {
        command.uid(request.account.user).gid(request.account.group);
    }
    let started = Instant::now();
    let child = Pid::from_raw(command.spawn()?.id().cast_signed());
    messages::send(&*line, &Event::Started)?;
    let status = reap_until(child)?;
    messages::send(&*line, &Event::Exited { raw_status: status.into_raw(), time: started.elapsed() })
}

/// Restricts this process. The command inherits all of it except the protection from being traced.
fn restrict(request: &StartRequest) -> io::Result<()> {
    // If the machine runs out of memory first, the job is what the kernel kills.
    let _ = fs::write("/proc/self/oom_score_adj", "1000");
    prctl::set_dumpable(false)?;
    // These rlimits lie above the job's limits. They contain a burst until the watcher sees it and names the limit.
    let backstops = [
        (Resource::RLIMIT_NPROC, request.most_processes.saturating_add(ROOM_FOR_OTHER_PROCESSES)),
        (Resource::RLIMIT_FSIZE, request.most_disk.saturating_mul(2)),
        (Resource::RLIMIT_CORE, 0),
    ];
    for (resource, most) in backstops {
        let most = most.min(getrlimit(resource)?.1);
        setrlimit(resource, most, most)?;
    }
    system_calls::filter().map_err(|error| io::Error::other(format!("cannot filter system calls: {error}")))
}

fn watch(line: &Arc<UnixStream>, request: &StartRequest) -> io::Result<()> {
    let (listening, reporter) = (Arc::clone(line), Arc::clone(line));
    // The socket closes when the runner is done with us, and also when the runner is killed.
    thread::Builder::new().spawn(move || {
        let _ = io::copy(&mut &*listening, &mut io::sink());
        process::exit(1)
    })?;
    let (most_memory, most_processes) = (request.most_memory, request.most_processes);
    thread::Builder::new().spawn(move || {
        loop {
            thread::sleep(WATCH_PERIOD);
            match usage::exceeded_limit(most_memory, most_processes) {
                Ok(None) => continue,
                Ok(Some(limit)) => drop(messages::send(&*reporter, &Event::LimitExceeded(limit))),
                Err(error) => eprintln!("the sandbox cannot watch its limits: {error}"),
            }
            process::exit(1)
        }
    })?;
    Ok(())
}

/// Reaps children until `child` ends. As PID 1, this process also inherits the orphans.
fn reap_until(child: Pid) -> io::Result<ExitStatus> {
    loop {
        match wait() {
            Ok(WaitStatus::Exited(pid, code)) if pid == child => return Ok(ExitStatus::from_raw(code << 8)),
            Ok(WaitStatus::Signaled(pid, signal, _)) if pid == child => return Ok(ExitStatus::from_raw(signal as i32)),
            // A process that a real-time signal has killed is reaped, with a status that has no name.
            Ok(_) | Err(Errno::EINTR | Errno::EINVAL) => {}
            Err(error) => return Err(error.into()),
        }
    }
}
