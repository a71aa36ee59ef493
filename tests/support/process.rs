//! Runs the real binary.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};

use serde_json::Value;

use super::eventually;
use super::site::{Backend, Site, mariadb_url};

/// Killed when dropped.
pub struct Process {
    child: Child,
    stdout: Output,
    stderr: Output,
}

#[derive(Debug)]
pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

struct Output {
    text: Arc<Mutex<String>>,
    reader: std::thread::JoinHandle<()>,
}

impl Output {
    fn collect(pipe: impl std::io::Read + Send + 'static) -> Self {
        let text = Arc::new(Mutex::new(String::new()));
        let shared = text.clone();
        let reader = std::thread::spawn(move || {
            for line in BufReader::new(pipe).lines().map_while(Result::ok) {
                shared.lock().unwrap().push_str(&(line + "\n"));
            }
        });
        Self { text, reader }
    }

    fn so_far(&self) -> String {
        self.text.lock().unwrap().clone()
    }
}

impl Process {
    pub fn start(arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_xchaind"));
        command
            .args(arguments)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        Self {
            stdout: Output::collect(child.stdout.take().unwrap()),
            stderr: Output::collect(child.stderr.take().unwrap()),
            child,
        }
    }

    /// `command` is split at spaces, and given the site's configuration.
    pub fn at(site: &Site, command: &str) -> Self {
        Self::start(
            command
                .split(' ')
                .chain(["--config", site.file().to_str().unwrap()]),
        )
    }

    pub fn simulate(backend: Backend, scenario: &Path, options: &[&str]) -> Self {
        let storage =
            (backend == Backend::MariaDb).then(|| format!("--storage-url={}", mariadb_url()));
        let command = ["simulate", scenario.to_str().unwrap()];
        Self::start(
            command
                .iter()
                .chain(options)
                .copied()
                .chain(storage.as_deref()),
        )
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Linux only.
    pub fn peak_memory_bytes(&self) -> Option<u64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.id())).ok()?;
        let kibibytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
        Some(kibibytes.parse::<u64>().ok()? * 1024)
    }

    pub fn stdout(&self) -> String {
        self.stdout.so_far()
    }

    /// The log's events so far.
    pub fn events(&self, message: &str) -> Vec<Value> {
        let log = self.stderr.so_far();
        let events = log
            .lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok());
        events.filter(|event| event["message"] == message).collect()
    }

    /// Waits for an event in the log.
    pub async fn logged(&self, message: &str) -> Value {
        eventually(&format!("the log line {message:?}"), async || {
            self.events(message).into_iter().next()
        })
        .await
    }

    /// Waits until the node serves, and gives the addresses of its API and its admin routes.
    pub async fn listeners(&self) -> (String, String) {
        let started = self.logged("started").await;
        ["api", "admin"]
            .map(|name| started[name].as_str().unwrap().to_owned())
            .into()
    }

    pub fn terminate(&self) {
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -TERM {}", self.id())])
                .status()
                .unwrap()
                .success()
        );
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().unwrap()
    }

    pub async fn finish(mut self) -> Finished {
        let status = eventually("the process to end", async || {
            let drained = self.stdout.reader.is_finished() && self.stderr.reader.is_finished();
            self.exit_status().filter(|_| drained)
        })
        .await;
        Finished {
            status,
            stdout: self.stdout(),
            stderr: self.stderr.so_far(),
        }
    }

    /// Waits for success, and gives the standard output.
    pub async fn succeeds(self) -> String {
        let finished = self.finish().await;
        assert!(
            finished.status.success(),
            "{}: {}",
            finished.status,
            finished.stderr
        );
        finished.stdout
    }

    /// Waits for a failure whose message holds `expected`.
    pub async fn fails_with(self, expected: &str) {
        let Finished { status, stderr, .. } = self.finish().await;
        let message = stderr
            .split_once("error: ")
            .map_or("", |(_, message)| message);
        assert!(
            status.code() == Some(1) && message.contains(expected),
            "expected {expected:?}; {status}: {stderr}"
        );
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
