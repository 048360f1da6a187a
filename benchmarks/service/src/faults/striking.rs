//! The faults, and the supervisor that starts their victims again.

use std::path::Path;
use std::time::{Duration, Instant};

use fastrand::Rng;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio::time::{sleep, sleep_until};

use super::options::Options;
use super::trial::Trial;
use crate::programs::Supervised;

#[derive(Clone, Copy, Debug)]
enum Fault {
    KillServer,
    KillRunner,
    KillPostgres,
    CutConnection,
}

pub async fn strike(trial: &Trial, options: &Options, mut random: Rng) {
    let kinds = [Fault::KillServer, Fault::KillRunner, Fault::KillPostgres, Fault::CutConnection];
    let mut faults: Vec<Fault> = kinds.into_iter().cycle().take(options.count).collect();
    random.shuffle(&mut faults);
    let started = Instant::now();
    // The times are fixed beforehand, so that waits for victims do not add up.
    let mut due = started;
    for (fault, number) in faults.into_iter().zip(1..) {
        due += options.pause.mul_f64(0.25 + 1.5 * random.f64());
        sleep_until(due.into()).await;
        let which = random.usize(..if matches!(fault, Fault::KillRunner) { options.runners.get() } else { 2 });
        let outage = options.pause.mul_f64(1.2 * random.f64());
        // A fault counts only if its victim is there.
        while !hit(trial, fault, which, outage) {
            sleep(Duration::from_millis(100)).await;
        }
        trial.journal.note(&format!("fault {number}: {fault:?} {which}"));
        if number % 50 == 0 {
            eprintln!("{number} faults in {} s", started.elapsed().as_secs());
        }
    }
    trial.is_over.set(true);
}

pub async fn supervise(trial: &Trial) {
    loop {
        sleep(Duration::from_millis(300)).await;
        trial.servers.borrow_mut().iter_mut().chain(&mut *trial.runners.borrow_mut()).for_each(Supervised::revive);
    }
}

fn hit(trial: &Trial, fault: Fault, which: usize, outage: Duration) -> bool {
    match fault {
        Fault::KillServer => trial.servers.borrow_mut()[which].kill(),
        Fault::KillRunner => trial.runners.borrow_mut()[which].kill(),
        Fault::KillPostgres => kill_postgres(&trial.database.0).is_some(),
        Fault::CutConnection => {
            trial.cables[which].cut(Instant::now() + outage);
            true
        }
    }
}

/// The postmaster and all its children. The trial's own keeper starts it again.
fn kill_postgres(directory: &Path) -> Option<()> {
    let record = std::fs::read_to_string(directory.join("data/postmaster.pid")).ok()?;
    let postmaster: i32 = record.lines().next()?.parse().ok()?;
    let children = |id: i32| -> Vec<i32> {
        let parent = |child: &i32| std::fs::read_to_string(format!("/proc/{child}/status")).ok();
        let all =
            std::fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        all.filter(|child| parent(child).is_some_and(|status| status.contains(&format!("\nPPid:\t{id}\n")))).collect()
    };
    let is_ours =
        children(std::process::id().cast_signed()).contains(&postmaster) && photofinish_testkit::is_alive(postmaster);
    is_ours.then(|| {
        for id in [vec![postmaster], children(postmaster)].concat() {
            let _ = kill(Pid::from_raw(id), Signal::SIGKILL);
        }
    })
}
