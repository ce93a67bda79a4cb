//! The pages as the server writes them. `cargo xtask console` uses them in a browser.

use serde_json::json;

use crate::support::Served;

#[test]
fn users_text_stays_text_on_every_page() {
    let (centre, markup) = (Served::new("sx6"), "\"><script>");
    centre.hold(json!({ "name": markup, "comment": markup }));
    centre.operate(json!({ "operation": "fail", "nodes": "1", "reason": markup }));
    for route in [
        "/?node=1",
        "/queue",
        "/jobs/1",
        "/ras",
        "/ras?text=\"><script>",
        "/?node=\"><script>",
        "/queue?user=\"><script>",
    ] {
        let page = centre.page(route);
        assert!(page.contains("&quot;&gt;&lt;script&gt;") && !page.contains("<script"), "{route}: {page}");
    }
}

#[test]
fn any_address_gives_a_page() {
    let centre = Served::new("sx6");
    centre.hold(json!({}));
    let names = ["node", "span", "page", "show", "severity", "job", "before", "output", "report"];
    for path in ["/", "/queue", "/ras", "/jobs/1", "/jobs/2", "/usage", "/operate", "/submit", "/nowhere"] {
        for value in ["", "0", "-1", "6", "4294967294", "18446744073709551615", "é%ff"] {
            let query = names.map(|name| format!("{name}={value}"));
            for query in
                query.iter().filter(|_| ["/", "/queue", "/ras", "/jobs/1"].contains(&path)).chain([&query.join("&")])
            {
                assert!(centre.page(&format!("{path}?{query}")).contains("<h1>"));
            }
        }
    }
}

#[test]
fn pages_stay_small_on_the_largest_machine_with_a_long_queue() {
    let centre = Served::new("fugaku");
    centre.hold(json!({ "array": { "indices": Vec::from_iter(0..10_000) } }));
    centre.operate(json!({ "operation": "fail", "nodes": "158975" }));
    let (room, last) = (centre.page("/?node=158975"), centre.page("/queue?page=999"));
    assert!(room.contains("node158975 failed") && room.len() < 20_000, "{}", room.len());
    assert!(last.contains("9,951 to 10,000 of 10,000") && last.len() < 60_000, "{}", last.len());
}

#[test]
fn a_button_acts_on_one_task_or_on_all_that_match() {
    let centre = Served::new("sx6");
    centre.hold(json!({ "user": "ada", "array": { "indices": [4, 5, 6] } }));
    centre.hold(json!({ "user": "bob" }));
    let said = |form| centre.ask("POST /console/act", form).json()["said"].take();
    assert!(centre.page("/jobs/1").contains(r#"name="job" value="1"><input type="hidden" name="task" value="4">"#));
    assert_eq!(said("act=cancel&job=1&task=4"), "Cancelled job 1.");
    assert_eq!(said("act=cancel&user=ada"), "Cancelled 2 jobs.");
    assert_eq!(said("act=cancel"), "Cancelled job 4.");
}
