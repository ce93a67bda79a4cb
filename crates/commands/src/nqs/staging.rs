//! NQSII's `-I "USER_PATH,NODES:WORK_PATH"` and `-O`, as the copies that they stand for.
//!
//! The forms are those of public Earth Simulator scripts: SCALE's, JAGURS's and those of AFES-LETKF.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use maquette_api::Transfer;

use super::SERVER;
use crate::values::outside_brackets;

const MOST_COPIES: usize = 100_000;
const FORM: &str = "write \"PATH,ALL:WORK_PATH\"; for an interactive job, use salloc";

pub struct Plan<'a> {
    folder: &'a Path,
    nodes: u32,
    variables: BTreeMap<String, String>,
    /// The source of each file of the work folder that a pattern names.
    sources: HashMap<String, String>,
    pub stage_in: Vec<Transfer>,
    pub stage_out: Vec<Transfer>,
}

impl<'a> Plan<'a> {
    pub fn new(folder: &'a Path, nodes: u32, variables: BTreeMap<String, String>) -> Self {
        Self { folder, nodes, variables, sources: HashMap::new(), stage_in: Vec::new(), stage_out: Vec::new() }
    }

    pub fn copy_in(&mut self, text: &str) -> Result<(), String> {
        for (from, to) in self.pairs(text)? {
            let is_folder = to.is_empty() || to.ends_with(['/', '.']);
            let file = if is_folder { format!("{to}/{}", crate::script::base_name(&from)) } else { to.clone() };
            let file = Vec::from_iter(file.split('/').filter(|part| !["", "."].contains(part))).join("/");
            let other = self.sources.insert(file.clone(), from.clone());
            if let Some(other) = other.filter(|other| *other != from && !file.contains(['*', '?'])) {
                return Err(format!(
                    "all nodes share one work folder here, so {other} and {from} can't both be its {file}"
                ));
            }
            self.stage_in.push(Transfer { from, to });
        }
        Ok(())
    }

    pub fn copy_out(&mut self, text: &str) -> Result<(), String> {
        self.pairs(text).map(|pairs| self.stage_out.extend(pairs.into_iter().map(|(to, from)| Transfer { from, to })))
    }

    /// Paths on the user's disk, each with its path in the work folder.
    fn pairs(&self, text: &str) -> Result<Vec<(String, String)>, String> {
        let text = self.substituted(text)?;
        let [users, place] = Vec::from_iter(outside_brackets(&text, &[',']))[..] else { return Err(FORM.into()) };
        let (nodes, works) = place.split_once(':').ok_or(FORM)?;
        let nodes = match nodes.trim() {
            all if all.eq_ignore_ascii_case("all") || all.starts_with('%') => Vec::from_iter(0..self.nodes),
            list => numbers(list)
                .ok()
                .filter(|list| list.iter().all(|&node| node < self.nodes))
                .ok_or_else(|| format!("the nodes are ALL, or numbers from 0 to {}, as -b has it", self.nodes - 1))?,
        };
        let [users, works] = [users, works].map(|path| expanded(path.trim(), &nodes));
        let (users, works) = (users?, works?);
        let count = users.len().max(works.len());
        if users.len().min(works.len()) > 1 && users.len() != works.len() {
            return Err(format!("its paths stand for {} and for {} files", users.len(), works.len()));
        } else if count + self.stage_in.len() + self.stage_out.len() > MOST_COPIES {
            return Err(format!("a request stages at most {MOST_COPIES} paths: name their folder"));
        }
        let mut seen = HashSet::new();
        let pair = |index: usize| (self.relative(&users[index % users.len()]), works[index % works.len()].clone());
        Ok((0..count).map(pair).filter(|pair| seen.insert(pair.clone())).collect())
    }

    /// Fills in `$NAME` and `${NAME}`.
    fn substituted(&self, text: &str) -> Result<String, String> {
        let mut parts = text.split('$');
        let mut whole = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let bare = || part.split_at(part.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(part.len()));
            let (name, rest) = part.strip_prefix('{').and_then(|braced| braced.split_once('}')).unwrap_or_else(bare);
            let value = self.variables.get(name).ok_or_else(|| format!("${name} is not set: add -w {name}=VALUE"))?;
            whole += &(value.replace('%', "%%") + rest);
        }
        Ok(whole)
    }

    /// The centre decides about a path that is outside the job's folder.
    fn relative(&self, path: &str) -> String {
        let folders = [Some(self.folder.to_owned()), self.folder.canonicalize().ok()];
        let inside = folders.iter().flatten().find_map(|folder| Path::new(path).strip_prefix(folder).ok()?.to_str());
        match inside {
            Some("") => "./".into(),
            Some(inside) => format!("{inside}{}", if path.ends_with('/') { "/" } else { "" }),
            None => path.into(),
        }
    }
}

/// `0-3,8`, where `(0-1)@2` is `0,0,1,1`.
fn numbers(list: &str) -> Result<Vec<u32>, String> {
    let wrong = || format!("{{{list}}} is not a list of up to {MOST_COPIES} numbers, such as {{1-8}} or {{(0-1)@4}}");
    let mut all = Vec::new();
    for item in list.split(',') {
        let (span, times) = item.split_once('@').unwrap_or((item, "1"));
        let span = span.trim_matches(['(', ')']);
        let (first, last) = span.split_once('-').unwrap_or((span, span));
        let [Ok(first), Ok(last), Ok(times @ 1..)] = [first, last, times].map(str::parse::<u32>) else {
            return Err(wrong());
        };
        all.extend((first..=last).flat_map(|it| std::iter::repeat_n(it, times as usize)).take(MOST_COPIES + 1));
        if first > last || all.len() > MOST_COPIES {
            return Err(wrong());
        }
    }
    Ok(all)
}

/// The paths of a pattern, in which `%j` runs through the nodes and `%03{1-8}n` through its list, side by side.
/// `%r` and `%s` are the request, which only the centre knows: it fills them in as its `%j`.
fn expanded(pattern: &str, nodes: &[u32]) -> Result<Vec<String>, String> {
    let (mut pieces, mut rest) = (Vec::new(), pattern);
    while let Some((before, after)) = rest.split_once('%') {
        let mark = after.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let width = after[..after.len() - mark.len()].parse().unwrap_or(0).min(20);
        let padded = |numbers: &[u32]| Vec::from_iter(numbers.iter().map(|number| format!("{number:0width$}")));
        let listed = mark.strip_prefix('{').and_then(|list| list.split_once("}n"));
        let values = match (listed, mark.chars().next()) {
            (Some((list, _)), _) => padded(&numbers(list)?),
            (_, Some('j')) => padded(nodes),
            (_, Some('r')) => vec![format!("%j.{SERVER}")],
            (_, Some('s')) => vec!["%j".into()],
            (_, Some('%')) => vec!["%%".into()],
            _ => return Err("after a % write j, r, s, % or {LIST}n".into()),
        };
        rest = listed.map_or_else(|| &mark[1..], |(_, rest)| rest);
        pieces.extend([vec![before.to_owned()], values]);
    }
    pieces.push(vec![rest.to_owned()]);
    let count = pieces.iter().map(Vec::len).max().unwrap_or(1);
    Ok((0..count).map(|index| pieces.iter().map(|piece| &*piece[index % piece.len()]).collect()).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn staged(text: &str) -> Result<String, String> {
        let mut plan = Plan::new("/top".as_ref(), 2, BTreeMap::new());
        plan.copy_in(text)?;
        Ok(Vec::from_iter(plan.stage_in.iter().map(|it| format!("{}>{}", it.from, it.to))).join(" "))
    }

    #[test]
    fn patterns_stand_for_many_files() {
        assert_eq!(staged("/top/in/*,ALL:./").unwrap(), "in/*>./");
        assert_eq!(staged("/topper/a,0:./b").unwrap(), "/topper/a>./b");
        assert_eq!(staged("grid.%06j,%j:./").unwrap(), "grid.000000>./ grid.000001>./");
        assert_eq!(staged("%03{7-8}n/a,%{(0)@2}n:./g%{1,3}n").unwrap(), "007/a>./g1 008/a>./g3");
    }

    #[test]
    fn what_cannot_be_staged_is_explained() {
        for (text, cause) in
            [("a", "write"), ("a,2:./", "0 to 1"), ("a.%j,%j:./a", "one work folder"), ("$X/a,0:./", "-w X")]
        {
            assert!(staged(text).is_err_and(|error| error.contains(cause)), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_text_is_a_panic(text in "([%{}()@$,:é/-]|}n|j|ALL|[0-9]{1,3}){0,14}") {
            let _ = (staged(&text), staged(&format!("{text},0:./")));
        }
    }
}
