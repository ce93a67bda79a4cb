//! Every job's times, as CSV.

use maquette_page::Cell;
use rayon::prelude::*;

use crate::Study;
use crate::explain::ending;
use crate::replay::Stay;

const HEADER: &str =
    "job,submit,start,end,cores,wait,recorded_wait,runs,ending,user,partition,policy,machine_cores,load\n";
const LINES_A_TASK: usize = 1 << 14;
const USUAL_LINE: usize = 96;

/// A line for each job that ran, in each replay. The text comes in parts, since it can be very long.
pub fn jobs_csv(study: &Study) -> Vec<String> {
    let (log, mut parts) = (&study.log, vec![HEADER.to_owned()]);
    let names = Vec::from_iter(log.names.texts().iter().map(|name| Cell::from(name.as_str()).field()));
    for replay in &study.replays {
        let point = format!(",{},{},{}\n", replay.point.policy, replay.point.centre.cores(), replay.point.load);
        let lines = |stays: &[Stay]| {
            let (mut text, mut digits) = (String::with_capacity(USUAL_LINE * stays.len()), itoa::Buffer::new());
            for stay in stays {
                let job = &log.jobs[stay.job as usize];
                match job.id.bytes().all(|byte| byte.is_ascii_digit()) {
                    true => text += &job.id,
                    false => text += &Cell::from(&*job.id).field(),
                }
                let times = [stay.submit, stay.start, stay.end, stay.cores.into(), stay.wait].map(Some);
                for number in times.into_iter().chain([stay.recorded_wait, Some(stay.runs.into())]) {
                    text.push(',');
                    text += number.map_or("", |number| digits.format(number));
                }
                for word in [ending(stay.ending), &names[job.user.0 as usize], &names[job.partition.0 as usize]] {
                    text.push(',');
                    text += word;
                }
                text += &point;
            }
            text
        };
        parts.par_extend(replay.stays.par_chunks(LINES_A_TASK).map(lines));
    }
    parts
}
