//! Two servers and two runners, killed at random with their database, while pull requests are opened and pushed to.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use fastrand::Rng;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use photofinish_store::PrivateCluster;
use photofinish_testkit::payloads::{self, REPOSITORY};
use photofinish_testkit::{FakeGitHub, GITHUB_TOKEN};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::cable::Cable;
use crate::calls::{self, Delivery};
use crate::database::Database;
use crate::programs::Supervised;
use crate::project::Project;

#[derive(Clone, Copy, Debug)]
enum Fault {
    KillServer,
    KillRunner,
    KillPostgres,
    CutConnection,
}

struct Trial {
    /// The servers, and then the runners. They end before their database.
    programs: RefCell<Vec<Supervised>>,
    servers: Vec<String>,
    cables: Vec<Cable>,
    database: Database,
    github: FakeGitHub,
    project: Project,
    http: reqwest::Client,
    is_over: Cell<bool>,
    /// Each pull request's newest head, and whether it is a regression.
    heads: RefCell<BTreeMap<u32, (String, bool)>>,
    acknowledged: RefCell<Vec<String>>,
    unanswered: Cell<usize>,
    /// Of the acknowledged ones that only a delivery has told of.
    unknown_numbers: RefCell<Vec<i32>>,
}

/// The seed fixes the faults and the pushes. Where each fault finds the programs is left to chance.
pub async fn run(program: &Path, count: usize, seed: u64, settings: &[(&str, &str)]) {
    let directory = tempfile::tempdir().unwrap();
    let _postgres = PrivateCluster::start(directory.path()).await.unwrap();
    let (trial, mut random) = (Trial::start(program, directory.path(), settings).await, Rng::with_seed(seed));
    let story = async {
        tokio::join!(
            trial.strike(count, random.fork()),
            trial.push(u32::try_from(count / 3 + 1).unwrap(), random.fork()),
            trial.edit_titles(random.fork()),
            trial.close_unknown(random.fork()),
        );
        // A start catches up with the pushes that no server heard of, as the next ten minutes would.
        trial.database.connect().await;
        trial.programs.borrow_mut()[0].process.kill();
        sleep(Duration::from_secs(5)).await;
        trial.database.until_idle().await;
    };
    let supervisor = async {
        loop {
            sleep(Duration::from_millis(300)).await;
            trial.programs.borrow_mut().iter_mut().for_each(Supervised::revive);
        }
    };
    tokio::select! {
        () = story => trial.check(count).await,
        () = supervisor => {}
    }
}

impl Trial {
    async fn start(program: &Path, directory: &Path, settings: &[(&str, &str)]) -> Self {
        let (github, project, database) =
            (FakeGitHub::default(), Project::with_suites(2), Database(directory.join("postgres")));
        github.world().git = Some(project.repo.path().to_owned());
        github.world().is_holding = true;
        let (mut programs, mut servers, mut cables) = (Vec::new(), Vec::new(), Vec::new());
        for name in ["first", "second"] {
            let cable = Cable::to(database.0.join(".s.PGSQL.5432")).await;
            let variables = [
                ("DATABASE_URL", &*cable.database_url),
                ("PHOTOFINISH_GITHUB_API_URL", &github.url),
                ("PHOTOFINISH_GITHUB_TOKEN", GITHUB_TOKEN),
                ("PHOTOFINISH_PUBLIC_URL", "https://bench.example.org"),
            ];
            let (server, url) =
                Supervised::server(program, &directory.join(name), &[&variables, settings].concat()).await;
            programs.push(server);
            servers.push(url);
            cables.push(cable);
        }
        let runner = |(number, url): (usize, &String)| {
            Supervised::runner(program, &directory.join(format!("runner-{number}")), url)
        };
        programs.extend(servers.iter().enumerate().map(runner));
        let http = calls::client();
        calls::add_repository(&http, &servers[0], REPOSITORY, project.repo.url()).await;
        let (is_over, heads, acknowledged, unanswered, unknown_numbers) = Default::default();
        Self {
            programs: programs.into(),
            servers,
            cables,
            database,
            github,
            project,
            http,
            is_over,
            heads,
            acknowledged,
            unanswered,
            unknown_numbers,
        }
    }

    async fn strike(&self, count: usize, mut random: Rng) {
        let kinds = [Fault::KillServer, Fault::KillRunner, Fault::KillPostgres, Fault::CutConnection];
        let mut faults: Vec<Fault> = kinds.into_iter().cycle().take(count).collect();
        random.shuffle(&mut faults);
        for fault in faults {
            sleep(Duration::from_millis(random.u64(400..3000))).await;
            let (which, pause) = (random.usize(..2), Duration::from_millis(random.u64(..2000)));
            // A fault counts only if its victim is there.
            while !self.hit(fault, which, pause) {
                sleep(Duration::from_millis(100)).await;
            }
        }
        self.is_over.set(true);
    }

    fn hit(&self, fault: Fault, which: usize, pause: Duration) -> bool {
        let kill_program = |place: usize| {
            let process = &mut self.programs.borrow_mut()[place].process;
            process.status().is_none().then(|| process.kill()).is_some()
        };
        match fault {
            Fault::KillServer => kill_program(which),
            Fault::KillRunner => kill_program(2 + which),
            Fault::KillPostgres => kill_postgres(&self.database.0).is_some(),
            Fault::CutConnection => {
                self.cables[which].cut(Instant::now() + pause);
                true
            }
        }
    }

    async fn push(&self, pull_requests: u32, mut random: Rng) {
        while !self.is_over.get() {
            let (number, is_regression) = (random.u32(1..=pull_requests), random.bool());
            let head = self.project.change(is_regression);
            let earlier = self.heads.borrow_mut().insert(number, (head.clone(), is_regression));
            match earlier {
                None => self.github.open(number, "maintainer", &head).await,
                Some(_) => self.github.push(number, "maintainer", &head).await,
            }
            self.deliver(&mut random).await;
            sleep(Duration::from_millis(random.u64(300..2500))).await;
        }
    }

    /// So that a delivery is often on its way when a fault comes.
    async fn edit_titles(&self, mut random: Rng) {
        while !self.is_over.get() {
            sleep(Duration::from_millis(random.u64(..100))).await;
            let Some(number) = random.choice(self.heads.borrow().keys().copied()) else { continue };
            let title = format!("Title {}", random.u32(..));
            self.github
                .change(number, "maintainer", json!({"action": "edited"}), |pull| pull["title"] = title.into())
                .await;
            self.deliver(&mut random).await;
        }
    }

    /// GitHub does not know these pull requests, so no reconciliation can make up for a delivery that is lost.
    async fn close_unknown(&self, mut random: Rng) {
        for number in (1_000_000..).take_while(|_| !self.is_over.get()) {
            sleep(Duration::from_millis(random.u64(..100))).await;
            let payload = payloads::pull_request("closed", number, &self.project.base, &self.project.base);
            if self.send(&payload, &mut random).await {
                self.unknown_numbers.borrow_mut().push(number.cast_signed());
            }
        }
    }

    async fn deliver(&self, random: &mut Rng) {
        let (_, payload) = self.github.world().held.pop().unwrap();
        self.send(&payload, random).await;
    }

    /// Half of those that fail are redelivered, as by hand. The others are lost, as with GitHub.
    async fn send(&self, payload: &Value, random: &mut Rng) -> bool {
        let delivery = Delivery::new(payload);
        let (guid, first, attempts) = (random.u128(..).to_string(), random.usize(..2), random.usize(1..=2));
        for attempt in 0..attempts {
            if delivery.send(&self.http, &self.servers[(first + attempt) % 2], &guid).await {
                self.acknowledged.borrow_mut().push(guid);
                return true;
            }
            self.unanswered.set(self.unanswered.get() + 1);
        }
        false
    }

    async fn check(&self, count: usize) {
        let (acknowledged, heads) = (self.acknowledged.take(), self.heads.take());
        assert!(!acknowledged.is_empty() && !heads.is_empty(), "nothing was delivered");
        self.database.assert_has_acted_on(&acknowledged).await;
        let (mut connection, mut given_up) = (self.database.connect().await, 0);
        let unheeded =
            sqlx::query_scalar::<_, i32>("select unnest($1::integer[]) except select number from pull_requests");
        assert_eq!(unheeded.bind(self.unknown_numbers.take()).fetch_all(&mut connection).await.unwrap(), [0; 0]);
        for (number, (head, is_regression)) in &heads {
            let verdicts = sqlx::query_as::<_, (String, i64, i64)>(
                "select gate, (select count(*) from jobs where comparison_id = c.id),
                     (select count(*) from jobs where comparison_id = c.id and state = 'failed' and lost_leases = 2)
                 from comparisons c where head_sha = $1 and gate is not null",
            );
            let verdicts = verdicts.bind(head).fetch_all(&mut connection).await.unwrap();
            let [(gate, 2, lost)] = &verdicts[..] else { panic!("#{number} has the verdicts {verdicts:?}") };
            // A job whose runner is killed three times is rightly given up.
            let (expected, state, title) = match (is_regression, lost) {
                (true, 0 | 1) => ("regression", "failure", "Regression"),
                (false, 0) => ("passed", "success", "No regression"),
                _ => ("not_measured", "error", "Not fully measured"),
            };
            given_up += lost;
            let (states, comments) = (self.github.states(head), self.github.our_comments(*number));
            assert_eq!((&**gate, states.last().map(String::as_str)), (expected, Some(state)), "#{number}: {states:?}");
            assert!(states.iter().all(|told| ["pending", state].contains(&&**told)), "#{number} was told {states:?}");
            assert!(
                matches!(&comments[..], [one] if one.contains(head) && one.contains(title)),
                "#{number}: {comments:#?}"
            );
        }
        assert!(given_up as usize <= count / 12, "more jobs were given up than the killed runners explain");
        let repeated = self.database.count("select count(*) from jobs where attempt > 1").await;
        println!(
            "{count} faults. {} deliveries were acknowledged, and none was lost; {} attempts were not acknowledged.\n\
             Each of {} pull requests has one verdict on its newest head, the right one, and one comment.\n\
             {repeated} jobs were taken up again, and {given_up} of the newest heads' were given up after three lost runners.",
            acknowledged.len(),
            self.unanswered.get(),
            heads.len(),
        );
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
