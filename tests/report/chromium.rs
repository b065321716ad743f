//! Drives a headless Chromium through the DevTools protocol, over a pipe.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

/// Chromium reads commands from descriptor 3 and answers on 4. It does not start as root with its sandbox on.
/// The time limit turns a hang into a failure, and no host name resolves.
const START: &str = r#"
[ "$(id -u)" = 0 ] && set -- "$@" --no-sandbox
exec timeout 300 chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --host-resolver-rules='MAP * ~NOTFOUND' --remote-debugging-pipe "$@" \
    3<&0 4>&1 </dev/null >/dev/null 2>&1"#;

pub struct Chromium {
    process: Child,
    answers: BufReader<ChildStdout>,
    events: Vec<Value>,
    session: Option<Value>,
    sent: u64,
    _profile: TempDir,
}

/// What happened while a page loaded.
#[derive(Debug, Default, PartialEq)]
pub struct Visit {
    /// Every address asked for, but the page's own and `data:`.
    pub requests: Vec<String>,
    /// Everything on the console: messages, errors, and what the page's policy refused.
    pub console: Vec<String>,
}

impl Chromium {
    /// Starts the `chromium` on `PATH`.
    pub fn start() -> Self {
        let profile = TempDir::new().unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", START, "sh", &format!("--user-data-dir={}", profile.path().display())]);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self { process, answers, events: Vec::new(), session: None, sent: 0, _profile: profile };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        let mut attached = browser.call("Target.attachToTarget", json!({"targetId": target, "flatten": true}));
        browser.session = Some(attached["sessionId"].take());
        for domain in ["Page", "Network", "Log", "Runtime"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser
    }

    pub fn open(&mut self, page: &Path) -> Visit {
        let url = format!("file://{}", page.display());
        self.events.clear();
        self.call("Page.navigate", json!({"url": url}));
        while !self.events.iter().any(|event| event["method"] == "Page.loadEventFired") {
            let event = self.receive();
            self.events.push(event);
        }
        assert_eq!(self.evaluate("location.href"), url);
        let mut visit = Visit::default();
        for event in &self.events {
            let asked = event["params"]["request"]["url"].as_str().unwrap_or_default();
            match event["method"].as_str().unwrap_or_default() {
                "Network.requestWillBeSent" if asked != url && !asked.starts_with("data:") => {
                    visit.requests.push(asked.into())
                }
                "Log.entryAdded" | "Runtime.consoleAPICalled" | "Runtime.exceptionThrown" => {
                    visit.console.push(event["params"].to_string())
                }
                _ => {}
            }
        }
        visit
    }

    /// Makes the window so many pixels wide.
    pub fn resize(&mut self, width: u32) {
        let screen = json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", screen);
    }

    /// The value of a JavaScript expression on the open page.
    pub fn evaluate(&mut self, expression: &str) -> Value {
        let mut answer = self.call("Runtime.evaluate", json!({"expression": expression, "returnByValue": true}));
        assert!(answer.get("exceptionDetails").is_none(), "{answer}");
        answer["result"]["value"].take()
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.sent += 1;
        let mut command = json!({"id": self.sent, "method": method, "params": params});
        self.session.iter().for_each(|session| command["sessionId"] = session.clone());
        write!(self.process.stdin.as_mut().unwrap(), "{command}\0").expect("chromium is on PATH and runs");
        loop {
            let mut message = self.receive();
            if message["id"] == self.sent {
                assert!(message.get("error").is_none(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    fn receive(&mut self) -> Value {
        let mut message = Vec::new();
        self.answers.read_until(0, &mut message).unwrap();
        assert_eq!(message.pop(), Some(0), "chromium is on PATH and answers");
        serde_json::from_slice(&message).unwrap()
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        // Waiting closes the pipe, at which it quits.
        let _ = self.process.wait();
    }
}
