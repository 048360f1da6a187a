//! Short versions of `scripts/fault-trial`.

use std::time::Duration;

use photofinish_trials::{faults, full_disk};

use crate::PROGRAM;
use photofinish_testkit::SHORT_LEASE;

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn nothing_is_lost_or_doubled_when_each_part_is_killed_twice() {
    let (pause, lease) = (Duration::from_millis(1700), humantime::parse_duration(SHORT_LEASE.1).unwrap());
    let options = faults::Options { count: 8, seed: 1, pause, runners: 2.try_into().unwrap(), lease };
    faults::run(PROGRAM.as_ref(), &options).await;
}

#[tokio::test]
async fn a_full_disk_acknowledges_nothing_that_it_has_not_stored_and_recovers() {
    full_disk::run(PROGRAM.as_ref()).await;
}
