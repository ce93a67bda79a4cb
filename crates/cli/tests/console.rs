//! The examples of `docs/api.md` and `docs/console.md`, on a centre that runs its jobs.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

const MAQUETTE: &str = env!("CARGO_BIN_EXE_maquette");

struct Served(Child, TempDir);

impl Served {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut serve = Command::new(MAQUETTE);
        serve.args(["serve", "-m", "gige-xeon", "--state", "state"]).current_dir(&folder).stderr(Stdio::null());
        let served = Self(serve.spawn().unwrap(), folder);
        let is_ready = |_| (sleep(Duration::from_millis(20)), served.1.path().join("state/address").exists()).1;
        assert!((0..3000).any(is_ready));
        served
    }

    /// The status, and the lines of the body.
    fn ask(&self, line: &str, body: &str) -> (String, impl Iterator<Item = String> + use<>) {
        let [address, token] =
            ["address", "token"].map(|file| fs::read_to_string(self.1.path().join("state").join(file)).unwrap());
        let mut stream = TcpStream::connect(address.trim()).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let headers =
            format!("Host: localhost\r\nAuthorization: Bearer {}\r\nContent-Length: {}", token.trim(), body.len());
        write!(stream, "{line} HTTP/1.0\r\n{headers}\r\n\r\n{body}").unwrap();
        let mut lines = BufReader::new(stream).lines().map(Result::unwrap);
        (lines.next().unwrap()[9..12].to_owned(), lines.skip_while(|line| !line.is_empty()).skip(1))
    }

    fn json(&self, line: &str, body: Value) -> Value {
        serde_json::from_str(&String::from_iter(self.ask(line, &body.to_string()).1)).unwrap()
    }

    fn findings(&self, check: &str) -> Vec<Value> {
        let all = self.json("GET /api/attention", Value::Null);
        all.as_array().unwrap().iter().filter(|finding| finding["check"] == check).cloned().collect()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(format!("{}/../../docs/{page}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    text.split("```").filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).map(str::to_owned).collect()
}

fn includes(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Object(_), Value::Object(keys)) => keys.iter().all(|(key, value)| includes(&whole[key], value)),
        (Value::Array(all), Value::Array(some)) => some.iter().all(|one| all.iter().any(|own| includes(own, one))),
        _ => whole == part,
    }
}

#[test]
fn the_session_in_the_manual_of_the_api() {
    let (centre, examples) = (Served::new(), blocks("api.md", "http"));
    assert!(examples.len() > 10);
    for example in examples {
        let (request, answer) = example.split_once("\n\n").unwrap();
        let (line, body) = request.split_once('\n').unwrap_or((request, ""));
        let ((status, mut lines), (expected, shown)) = (centre.ask(line, body), answer.split_once('\n').unwrap());
        assert_eq!(status, expected, "{line}: {:?}", lines.next());
        if let Ok(part) = serde_json::from_str(shown) {
            let whole = serde_json::from_str(&String::from_iter(lines)).unwrap();
            assert!(includes(&whole, &part), "{line}: {whole}");
        } else {
            shown.lines().for_each(|shown| assert!(lines.any(|line| line == shown), "{line}: no {shown}"));
        }
    }
}

#[test]
fn the_check_in_the_manual_of_the_console() {
    let centre = Served::new();
    centre.json("POST /api/jobs", json!({ "script": "true", "hold": true }));
    centre.json("POST /api/jobs", json!({ "script": "true", "hold": true }));
    centre.json("POST /api/jobs", json!({ "script": "true", "hold": true }));
    let install = r#"mkdir -p state/checks && cd state/checks && printf %s "$0" > long-queue && chmod +x long-queue"#;
    Command::new("sh").args(["-c", install, &blocks("console.md", "sh")[0]]).current_dir(&centre.1).status().unwrap();
    let found = Value::from(centre.findings("long-queue"));
    assert!(includes(&found, &json!([{ "severity": "warning", "message": "3 jobs are waiting." }])), "{found}");
}

#[test]
fn results_that_were_not_staged_out_need_attention_until_they_are_taken() {
    let centre = Served::new();
    assert!(centre.findings("kept-results").is_empty());
    fs::write(centre.1.path().join("taken"), "").unwrap();
    centre.json(
        "POST /api/jobs",
        json!({ "script": "echo 1 > result", "stage_out": [{ "from": "result", "to": "taken/result" }] }),
    );
    let job = centre.json("GET /api/jobs/1/wait?until=ended", Value::Null);
    assert_eq!(centre.findings("kept-results")[0]["job"], 1, "{job}");
    fs::remove_dir_all(job["work_folder"].as_str().unwrap()).unwrap();
    assert!(centre.findings("kept-results").is_empty());
}

#[test]
fn the_submit_pages_examples_complete() {
    let centre = Served::new();
    let page = String::from_iter(centre.ask("GET /console/page?route=/submit", "").1);
    assert_eq!(page.matches("data-example").count(), 4);
    for (name, printed) in [("nqsii", "81\n100\n"), ("array", "Task 1 is on node"), ("hello", "Hello from node")] {
        let script =
            fs::read_to_string(format!("{}/../console/assets/scripts/{name}.sh", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let encoded = String::from_iter(script.replace("sleep", ":").bytes().map(|byte| format!("%{byte:02x}")));
        let form = format!("act=submit&folder={}&script={encoded}", centre.1.path().display());
        let said: Value = serde_json::from_str(&String::from_iter(centre.ask("POST /console/act", &form).1)).unwrap();
        let job = said["route"].as_str().unwrap_or_else(|| panic!("{name}: {said}"));
        let ended = centre.json(&format!("GET /api{job}/wait?until=ended"), Value::Null);
        let output = centre.json(&format!("GET /api{job}/output"), Value::Null);
        assert!(
            ended["state"] == "completed" && output["text"].as_str().unwrap().contains(printed),
            "{ended} {output}"
        );
    }
    assert!(centre.1.path().join("squares.txt").exists());
}
