//! Tokens, hosts, origins and limits.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::Served;

fn bearer(secret: &str) -> String {
    format!("Authorization: Bearer {secret}\r\n")
}

#[test]
fn it_listens_on_loopback_and_keeps_its_tokens_private() {
    let centre = Served::new("sx6");
    assert!(centre.server.address().ip().is_loopback());
    assert_eq!(fs::read_to_string(centre.state.address()).unwrap().trim(), centre.server.address().to_string());
    for file in [centre.state.token(), centre.state.view_token()] {
        assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn each_route_takes_the_tokens_that_the_manual_says() {
    let centre = Served::new("sx6");
    let manual = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/api.md")).unwrap();
    let rows =
        Vec::from_iter(manual.lines().filter(|line| line.starts_with("| `GET /") || line.starts_with("| `POST /")));
    assert_eq!(rows.len(), 20);
    let own = ["| `GET /console/page` | yes |", "| `POST /console/act` | |"];
    for row in rows.into_iter().chain(own) {
        let line = row.split('`').nth(1).unwrap().replace("{id}", "7");
        let status = |headers: &str| centre.with(&line, headers, "{}").status;
        assert_eq!([status(""), status(&bearer("")), status(&bearer(&"0".repeat(32)))], [401; 3], "{line}");
        assert_eq!(status(&centre.bearing("view-token")) == 403, !row.ends_with("yes |"), "{line}");
        assert!(![401, 403, 405].contains(&status(&centre.bearing("token"))), "{line}");
    }
}

#[test]
fn a_token_counts_only_in_its_header() {
    let centre = Served::new("sx6");
    let token = fs::read_to_string(centre.state.token()).unwrap().trim().to_owned();
    assert_eq!(centre.with(&format!("GET /api/status?token={token}"), "", "").status, 401);
    assert_eq!(centre.with("GET /api/status", &format!("Cookie: token={token}\r\n"), "").status, 401);
    assert_eq!(centre.with("GET /api/status", &bearer(&token[..31]), "").status, 401);
}

#[test]
fn other_hosts_and_origins_are_refused_even_with_a_token() {
    let centre = Served::new("sx6");
    for (headers, status) in [
        ("Host: localhost:9\r\nOrigin: http://localhost:9\r\n", 200),
        ("", 403),
        ("Host: centre.example\r\n", 403),
        ("Host: localhost\r\nHost: centre.example\r\n", 403),
        ("Host: localhost:9\r\nOrigin: http://localhost:10\r\n", 403),
        ("Host: localhost:9\r\nOrigin: https://centre.example\r\n", 403),
        ("Host: localhost:9\r\nOrigin: null\r\n", 403),
    ] {
        for line in ["GET /", "GET /api/status"] {
            assert_eq!(
                centre.raw(line, &format!("{headers}{}", centre.bearing("token")), "").status,
                status,
                "{headers}"
            );
        }
    }
}

#[test]
fn a_link_starts_one_session_with_its_makers_rights() {
    let centre = Served::new("sx6");
    let link = centre.with("POST /api/links", &centre.bearing("view-token"), "").json();
    let ticket = bearer(link.as_str().unwrap().split_once("#ticket=").unwrap().1);
    assert_eq!(centre.with("GET /api/status", &ticket, "").status, 401);
    let begun = centre.with("POST /console/session", &ticket, "");
    assert!(!begun.head.contains("cookie"));
    let session = bearer(&begun.text());
    assert_eq!(centre.with("POST /console/session", &ticket, "").status, 401);
    assert_eq!(centre.with("GET /api/status", &session, "").status, 200);
    assert_eq!(centre.with("POST /console/act", &session, "act=speed&speed=2").status, 403);
    assert_eq!(centre.with("DELETE /console/session", &session, "").status, 200);
    assert_eq!(centre.with("GET /api/status", &session, "").status, 401);
}

#[test]
fn bad_requests_are_told_why() {
    let centre = Served::new("sx6");
    for (line, body, status, words) in [
        ("POST /api/jobs", "{\"scirpt\": \"\"}".to_owned(), 400, "unknown field `scirpt`"),
        ("POST /api/jobs/control", format!("{{\"a\":{}", "[".repeat(100_000)), 400, "recursion limit"),
        ("POST /api/jobs", " ".repeat(9 << 20), 413, "at most 8 MiB"),
        ("GET /api/jobs?user=ada", String::new(), 400, "/api/jobs/search"),
        ("GET /api/ras?severity=dire", String::new(), 400, "unknown variant `dire`"),
        ("PUT /api/jobs", String::new(), 405, "takes GET or POST"),
        ("GET /console/../token", String::new(), 404, "nothing at"),
        ("POST /console/act", "act=drain&nodes=cn1".to_owned(), 400, "not a list of nodes"),
        ("POST /console/act", "act=speed&speed=fast".to_owned(), 400, "speed must be a number"),
    ] {
        let answer = centre.ask(line, &body);
        assert_eq!(answer.status, status, "{line}");
        let message = answer.json()["message"].to_string();
        assert!(message.contains(words), "{line}: {message}");
    }
}

#[test]
fn a_report_is_never_a_page_nor_another_file() {
    let centre = Served::new("sx6");
    fs::create_dir_all(centre.state.job(1)).unwrap();
    fs::write(centre.state.report(1, 0), "<script></script>").unwrap();
    symlink(centre.state.token(), centre.state.report(1, 1)).unwrap();
    let answer = centre.ask("GET /api/jobs/1/report?step=0", "");
    assert!(["text/plain", "nosniff", "sandbox"].iter().all(|word| answer.head.contains(word)), "{}", answer.head);
    assert_eq!(answer.text(), "<script></script>");
    assert_eq!(centre.ask("GET /api/jobs/1/report?step=1", "").status, 404);
}
