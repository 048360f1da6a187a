//! Speaks the worker protocol to one pytest process, so that a test chooses the number of samples and needs no verdict.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::{Child, Command};
use std::thread::sleep;
use std::time::Duration;

use photofinish_testkit::python;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::text;

pub const NO_PLUGINS: &str = "--disable-plugin-autoload";

pub struct Worker {
    pub catalog: Value,
    directory: TempDir,
    process: Child,
    socket: BufReader<UnixStream>,
}

pub struct Run {
    pub ready: Value,
    /// Nanoseconds.
    pub samples: Vec<u64>,
    pub ending: Value,
}

impl Worker {
    pub fn start(files: &[(&str, &str)], arguments: &[&str]) -> Self {
        Self::start_with(files, arguments, &[])
    }

    pub fn start_with(files: &[(&str, &str)], arguments: &[&str], variables: &[(&str, &str)]) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let (checkout, path, log) = ["checkout", "socket", "log"].map(|name| directory.path().join(name)).into();
        fs::create_dir(&checkout).unwrap();
        files.iter().for_each(|(name, content)| fs::write(checkout.join(name), content).unwrap());
        let (listener, output) = (UnixListener::bind(&path).unwrap(), File::create(&log).unwrap());
        let mut process = (Command::new(python()).args(["-B", "-m", "pytest"]).args(arguments).current_dir(&checkout))
            .env("PYTEST_PLUGINS", "photofinish_worker.pytest")
            .env("PYTHONPATH", concat!(env!("CARGO_MANIFEST_DIR"), "/../engine/python"))
            .env("PHOTOFINISH_WORKER_SOCKET", &path)
            .env("PHOTOFINISH_CHECKOUT", &checkout)
            .env("TMPDIR", directory.path())
            .envs(variables.iter().copied())
            .stdout(output.try_clone().unwrap())
            .stderr(output)
            .spawn()
            .unwrap();
        listener.set_nonblocking(true).unwrap();
        let socket = loop {
            let has_ended = process.try_wait().unwrap().is_some();
            if let Ok((socket, _)) = listener.accept() {
                break socket;
            }
            assert!(!has_ended, "pytest ended:\n{}", fs::read_to_string(&log).unwrap());
            sleep(Duration::from_millis(10));
        };
        socket.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        let mut worker = Self { catalog: Value::Null, directory, process, socket: BufReader::new(socket) };
        assert_eq!(worker.receive()["type"], "hello");
        worker.catalog = worker.receive();
        worker
    }

    /// Without their file.
    pub fn names(&self) -> Vec<String> {
        self.entries().map(|entry| text(&entry["name"]).split_once("::").unwrap().1.to_owned()).collect()
    }

    pub fn entries(&self) -> impl Iterator<Item = &Value> {
        self.catalog["benchmarks"].as_array().unwrap().iter()
    }

    /// Takes that many samples of each benchmark, or as many as it allows.
    pub fn run_all(&mut self, samples: u64) -> BTreeMap<String, Run> {
        let ids: Vec<Value> = self.entries().map(|entry| entry["name"].clone()).collect();
        let runs = ids.iter().enumerate().map(|(place, id)| self.run(id, ids.get(place + 1), samples));
        let runs: Vec<Run> = runs.collect();
        self.names().into_iter().zip(runs).collect()
    }

    /// As [`Self::run_all`], for `count` benchmarks that must all end well.
    #[track_caller]
    pub fn finish_all(&mut self, count: usize, samples: u64) -> BTreeMap<String, Run> {
        let runs = self.run_all(samples);
        for (name, run) in &runs {
            assert_eq!(run.ending["type"], "finished", "{name}: {}", run.ending);
        }
        assert_eq!(runs.len(), count, "{}", self.catalog);
        runs
    }

    fn run(&mut self, id: &Value, next: Option<&Value>, wanted: u64) -> Run {
        let ready = self.ask(json!({"type": "start", "name": id, "next": next}));
        let mut run = Run { ready: ready.clone(), samples: Vec::new(), ending: ready.clone() };
        if ready["type"] != "ready" {
            return run;
        }
        for _ in 0..wanted.min(ready["max_samples"].as_u64().unwrap_or(wanted)) {
            run.ending = self.ask(json!({"type": "sample", "batch": ready["max_batch"].as_u64().unwrap_or(1)}));
            let Some(wall) = run.ending["wall_ns"].as_u64() else { return run };
            run.samples.push(wall);
        }
        Run { ending: self.ask(json!({"type": "finish"})), ..run }
    }

    fn ask(&mut self, request: Value) -> Value {
        writeln!(self.socket.get_mut(), "{request}").unwrap();
        self.receive()
    }

    fn receive(&mut self) -> Value {
        let mut line = String::new();
        let _ = self.socket.read_line(&mut line);
        let log = || fs::read_to_string(self.directory.path().join("log")).unwrap();
        serde_json::from_str(&line).unwrap_or_else(|_| panic!("pytest did not answer:\n{}", log()))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
