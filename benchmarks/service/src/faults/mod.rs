//! Two servers and their runners, killed at random with their database, while pull requests are opened and pushed to,
//! suites are sharded and regressions are bisected.

mod bisections;
mod journal;
mod options;
mod project;
mod pull_requests;
mod shards;
mod striking;
mod trial;

use std::path::Path;

use fastrand::Rng;
use photofinish_store::PrivateCluster;

use self::journal::Journal;
pub use self::options::Options;
use self::trial::Trial;

pub async fn run(program: &Path, options: &Options) {
    let journal = Journal::default();
    let _postgres = PrivateCluster::start(journal.directory()).await.unwrap();
    let trial = Trial::start(program, journal.clone(), options).await;
    tokio::select! {
        () = work_and_check(&trial, options) => {}
        () = striking::supervise(&trial) => {}
    }
}

async fn work_and_check(trial: &Trial, options: &Options) {
    let (count, mut random) = (options.count, Rng::with_seed(options.seed));
    let [for_faults, for_pushes, for_titles, for_closing, mut for_main, for_requests] = [(); 6].map(|()| random.fork());
    // A server catches up with a lost push only once it knows an earlier tip, so the first comes before the faults.
    let first_loss = bisections::push_to_main(trial, 0, &mut for_main).await;
    let under_faults = async {
        let ((), heads, closed) = tokio::join!(
            striking::strike(trial, options, for_faults),
            pull_requests::push(trial, u32::try_from(count / 3 + 1).unwrap(), for_pushes, for_titles),
            pull_requests::close_unknown(trial, for_closing),
        );
        // A start catches up with the pushes that no server heard of, as the next ten minutes would.
        trial.restart_a_server().await;
        (heads, closed)
    };
    let ((heads, closed), on_main, requested) = tokio::join!(
        under_faults,
        bisections::leave_to_the_service(trial, first_loss, for_main),
        bisections::request(trial, for_requests),
    );
    trial.database.until_idle().await;

    println!("{count} faults.");
    pull_requests::check_deliveries(trial, &closed).await;
    pull_requests::check_verdicts(trial, &heads, count).await;
    check_jobs(trial, count).await;
    shards::check(trial, count).await;
    bisections::check(trial, &requested, &on_main, count).await;
    trial.journal.assert_no_problem();
}

/// No benchmark fails, so a job may fail only by losing its runner three times.
async fn check_jobs(trial: &Trial, faults: usize) {
    let unexplained = "select format('job %s of comparison %s failed with %s lost leases: %s', id, comparison_id, lost_leases, summary)
                       from jobs where state = 'failed' and lost_leases < 2";
    trial.journal.add_problems(trial.database.texts(unexplained, &[]).await);
    let done = trial.database.count("select count(*) from jobs where state = 'done'").await;
    let repeated = trial.database.count("select count(*) from jobs where attempt > 1").await;
    let given_up = trial.database.count("select count(*) from jobs where state = 'failed'").await;
    trial.journal.require(given_up as usize <= faults / 12, || {
        format!("{given_up} jobs were given up, which is more than the killed runners explain")
    });
    println!("{done} jobs were done, {repeated} taken up again, and {given_up} given up after three lost runners.");
}
