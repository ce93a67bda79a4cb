//! Slurm's patterns for the names of files.

use crate::{Job, Nodes};

/// Which task of which step a file is for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Writer {
    /// Without one, it is for the script.
    pub step: Option<u32>,
    /// The task's rank.
    pub task: u32,
    /// The place of its node among the job's.
    pub node: u32,
}

impl Job {
    /// Fills in `%j`, `%J`, `%A`, `%a`, `%x`, `%u`, `%N`, `%n`, `%s`, `%t` and `%%`. Digits after the `%` pad a number.
    pub fn file_name(&self, pattern: &str, writer: Writer) -> String {
        let (mut name, mut rest) = (String::new(), pattern);
        while let Some((before, after)) = rest.split_once('%') {
            let letters = after.trim_start_matches(|letter: char| letter.is_ascii_digit());
            let width = after[..after.len() - letters.len()].parse().unwrap_or(0).min(10);
            let padded = |number: u64| format!("{number:0width$}");
            let value = match (letters.chars().next(), writer.step) {
                (Some('%'), _) => Some("%".into()),
                (Some('J'), Some(step)) => Some(format!("{}.{step}", padded(self.id))),
                (Some('j' | 'J'), _) => Some(padded(self.id)),
                (Some('A'), _) => Some(padded(self.task.map_or(self.id, |task| task.array))),
                (Some('a'), _) => Some(padded(self.task.map_or(u32::MAX - 1, |task| task.index).into())),
                (Some('s'), step) => Some(step.map_or("batch".into(), |step| padded(step.into()))),
                (Some('t'), _) => Some(padded(writer.task.into())),
                (Some('n'), _) => Some(padded(writer.node.into())),
                (Some('N'), _) => self.nodes.iter().nth(writer.node as usize).map(Nodes::name),
                (Some('x'), _) => Some(self.name.replace('/', "_")),
                (Some('u'), _) => Some(self.user.clone()),
                _ => None,
            };
            name += before;
            name += value.as_deref().unwrap_or("%");
            rest = if value.is_some() { &letters[1..] } else { after };
        }
        name + rest
    }
}

#[cfg(test)]
mod tests {
    use super::Writer;
    use crate::{Job, Task};

    #[test]
    fn patterns_are_filled_in() {
        let task = Some(Task { array: 10, index: 2, at_once: None });
        let job = Job { id: 12, task, name: "../%j".into(), nodes: "4-5".parse().unwrap(), ..Job::default() };
        assert_eq!(
            job.file_name("%A_%a-%05j-%J-%x-%s-100%%-%é%", Writer::default()),
            "10_2-00012-12-.._%j-batch-100%-%é%"
        );
        assert_eq!(job.file_name("%J-%t-%n-%N", Writer { step: Some(3), task: 9, node: 1 }), "12.3-9-1-node5");
    }
}
