use std::time::Duration;

use maquette_api::JobState::*;
use maquette_api::*;
use maquette_centre::{Centre, Options};

use crate::support::*;

#[test]
fn a_centre_goes_on_where_it_stopped() {
    let mut lab = Lab::small();
    let done = lab.run(lab.script("true"));
    let again = lab.send(lab.sized("test -e ran && exit\ntouch ran\nsleep 600", 2, 0));
    let once = lab.send(Submission { no_requeue: true, ..lab.script("touch too; sleep 600") });
    eventually("both run", || lab.path("ran").exists() && lab.path("too").exists());
    lab.operate(Operation::Drain { nodes: nodes("3"), reason: String::new() }).unwrap();
    let waiting = lab.send(lab.sized("true", 3, 0));
    let before = lab.status().unwrap();
    lab.restart();
    assert!(lab.status().unwrap().now >= before.now);
    assert_eq!(lab.events(before.last_event, Duration::ZERO).unwrap().events[0].id, before.last_event + 1);
    assert_eq!([again, once, waiting].map(|id| lab.ended(id).state), [Completed, NodeFail, Completed]);
    assert_eq!((lab.job(done.id).unwrap(), lab.job(again).unwrap().earlier.len()), (done, 1));
    assert_eq!((lab.node(3), lab.send(lab.script("true"))), (NodeState::Drained, waiting + 1));
}

#[test]
fn a_folder_has_one_centre() {
    let lab = Lab::small();
    let start = |options: &Options| Centre::start(lab.folder().clone(), options).err().unwrap().message;
    assert!(start(&lab.options).contains("already runs"));
    lab.stop();
    assert_eq!(lab.status().unwrap_err().kind, ErrorKind::Unavailable);
    assert!(
        start(&Options { machine: Some("archer2".into()), ..options() }).contains("another machine, earth-simulator")
    );
    rusqlite::Connection::open(lab.folder().database()).unwrap().pragma_update(None, "user_version", 99).unwrap();
    assert!(start(&options()).contains("later maquette"));
    std::fs::write(lab.folder().database(), [7; 8192]).unwrap();
    assert!(start(&options()).contains("damaged"));
}

#[test]
fn a_new_centre_writes_over_nobodys_files() {
    let home = tempfile::TempDir::new().unwrap();
    std::fs::create_dir(home.path().join("bin")).unwrap();
    let refusal = Centre::start(StateFolder(home.path().into()), &options()).err().unwrap().message;
    assert!(refusal.contains("/bin: give --state a new folder"), "{refusal}");
    assert_eq!(home.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_submission_that_cannot_be_written_is_not_taken() {
    let lab = Lab::small();
    let database = rusqlite::Connection::open(lab.folder().database()).unwrap();
    database.execute_batch("CREATE TRIGGER t BEFORE UPDATE ON facts BEGIN SELECT RAISE(FAIL, 'no'); END").unwrap();
    let error = lab
        .submit(Submission { array: Some(Array { indices: vec![0, 1], at_once: Some(1) }), ..lab.script("touch ran") });
    assert_eq!(error.unwrap_err().kind, ErrorKind::Storage);
    assert!(lab.status().unwrap().storage_fault.is_some());
    database.execute_batch("DROP TRIGGER t").unwrap();
    let job = lab.run(lab.script("true"));
    assert_eq!((job.state, lab.all().len(), lab.path("ran").exists()), (Completed, 1, false));
    assert_eq!((lab.status().unwrap().storage_fault, lab.usage().unwrap().users[0].reserved), (None, 0.0));
}

#[test]
fn a_database_of_the_first_version_opens() {
    let folder = tempfile::TempDir::new().unwrap();
    let state = StateFolder(folder.path().into());
    let sql = concat!(include_str!("../../migrations/1.sql"), include_str!("version-1.sql"));
    rusqlite::Connection::open(state.database()).unwrap().execute_batch(sql).unwrap();
    let centre = Centre::start(state, &Options { machine: None, ..options() }).unwrap();
    let select = JobQuery { users: vec!["u".into()], ..JobQuery::default() };
    assert_eq!(centre.control(Control { select, action: Action::Release }).unwrap().jobs, [2]);
    assert_eq!([1, 2].map(|id| centre.wait(id, Until::Ended, PATIENCE).unwrap().state), [Failed, Completed]);
    assert_eq!(centre.room().unwrap().spans[1].state, NodeState::Down);
    assert_eq!(centre.usage().unwrap().users[0].quota, Some(100.0));
    assert_eq!(centre.ras(&RasQuery::default()).unwrap()[0].code, "NODE_UNRESPONSIVE");
}
