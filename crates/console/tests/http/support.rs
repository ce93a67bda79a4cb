//! A centre with its server, and HTTP by hand.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use maquette_api::StateFolder;
use maquette_centre::{Centre, Options};
use maquette_console::Server;
use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Served {
    pub server: Server,
    pub state: StateFolder,
    centre: Centre,
    pub folder: TempDir,
}

pub struct Answer {
    pub status: u16,
    pub head: String,
    body: BufReader<TcpStream>,
}

impl Served {
    pub fn new(machine: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let state = StateFolder(folder.path().join("state"));
        let options = Options { machine: Some(machine.to_owned()), ..Options::default() };
        let centre = Centre::start(state.clone(), &options).unwrap();
        Self { server: Server::start(centre.clone(), 0).unwrap(), state, centre, folder }
    }

    /// The header with the token in this file.
    pub fn bearing(&self, file: &str) -> String {
        format!("Authorization: Bearer {}\r\n", fs::read_to_string(self.state.0.join(file)).unwrap().trim())
    }

    /// In HTTP/1.0, whose bodies are not in chunks.
    pub fn raw(&self, line: &str, headers: &str, body: &str) -> Answer {
        let mut stream = TcpStream::connect(self.server.address()).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        stream
            .write_all(format!("{line} HTTP/1.0\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())
            .unwrap();
        let (mut body, mut head) = (BufReader::new(stream), String::new());
        while body.read_line(&mut head).unwrap() > 2 {}
        Answer { status: head[9..12].parse().unwrap(), head, body }
    }

    pub fn with(&self, line: &str, headers: &str, body: &str) -> Answer {
        self.raw(line, &format!("Host: {}\r\n{headers}", self.server.address()), body)
    }

    pub fn ask(&self, line: &str, body: &str) -> Answer {
        self.with(line, &self.bearing("token"), body)
    }

    pub fn post(&self, path: &str, body: Value) -> Value {
        let answer = self.ask(&format!("POST {path}"), &body.to_string());
        let (status, value) = (answer.status, answer.json());
        assert_eq!(status, 200, "{value}");
        value
    }

    pub fn operate(&self, operation: Value) {
        self.post("/api/operations", operation);
    }

    /// A job that never starts, with some more keys.
    pub fn hold(&self, mut more: Value) -> u64 {
        more.as_object_mut().unwrap().extend([
            ("script".into(), json!("true")),
            ("hold".into(), json!(true)),
            ("folder".into(), json!(self.folder.path())),
        ]);
        self.post("/api/jobs", more)["id"].as_u64().unwrap()
    }

    pub fn page(&self, route: &str) -> String {
        let answer = self.ask(
            &format!(
                "GET /console/page?route={}",
                String::from_iter(form_urlencoded::byte_serialize(route.as_bytes()))
            ),
            "",
        );
        assert_eq!(answer.status, 200, "{route}");
        answer.text()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.centre.stop();
    }
}

impl Answer {
    pub fn text(mut self) -> String {
        let mut text = String::new();
        self.body.read_to_string(&mut text).unwrap();
        text
    }

    pub fn json(self) -> Value {
        serde_json::from_str(&self.text()).unwrap()
    }

    /// The next of a stream.
    pub fn event(&mut self) -> String {
        let mut event = String::new();
        while self.body.read_line(&mut event).unwrap() > 1 {}
        event
    }
}
