//! The globs of `--exclude`.
//!
//! A pattern may match from any part of a path on. Trying each start would take time in step with
//! the square of the path's length. So the path is read once, part by part, keeping track of every
//! place in the pattern that the parts so far can have led to.

use std::io;

use glob::Pattern;

#[derive(Clone)]
enum Segment {
    Name(Pattern),
    /// `**`
    AnyFolders,
}

#[derive(Clone)]
pub struct PathPattern {
    segments: Vec<Segment>,
    pub is_for_folders: bool,
}

impl PathPattern {
    pub fn new(text: &str) -> io::Result<Self> {
        let glob = text.trim_start_matches("./").trim_end_matches('/');
        Pattern::new(glob).map_err(|error| {
            let message = format!("bad pattern {text:?}: {}", error.msg);
            io::Error::new(io::ErrorKind::InvalidInput, message)
        })?;
        let (mut segments, mut name) = (Vec::new(), String::new());
        for piece in glob.split(std::path::is_separator) {
            name += piece;
            match Pattern::new(&name) {
                Ok(_) if name == "**" => segments.push(Segment::AnyFolders),
                Ok(pattern) => segments.push(Segment::Name(pattern)),
                // The separator stands between brackets.
                Err(_) => {
                    name.push('/');
                    continue;
                }
            }
            name.clear();
        }
        // `raw/**` is what lies in `raw`, and not `raw` itself.
        if let (Some(Segment::AnyFolders), Ok(any)) = (segments.last(), Pattern::new("*")) {
            segments.push(Segment::Name(any));
        }
        Ok(Self { segments, is_for_folders: text.ends_with('/') })
    }

    /// For each part of `path`, whether the pattern matches the path up to and with that part.
    pub fn matches_by_part(&self, path: &str) -> impl Iterator<Item = bool> {
        let count = self.segments.len();
        // `reached[n]`: the first `n` segments match the latest parts.
        let mut reached = vec![false; count + 1];
        path.split(std::path::is_separator).enumerate().map(move |(index, part)| {
            // An absolute pattern starts with an empty segment, and matches only from the root.
            reached[0] = index == 0 || !part.is_empty();
            for (at, segment) in self.segments.iter().enumerate() {
                reached[at + 1] |= reached[at] && matches!(segment, Segment::AnyFolders);
            }
            reached[count] = false;
            for (at, segment) in self.segments.iter().enumerate().rev() {
                if let Segment::Name(pattern) = segment {
                    reached[at + 1] |= std::mem::take(&mut reached[at]) && pattern.matches(part);
                }
            }
            // `.` and `..` are no names, so `.*` does not match them.
            reached[count] && !(count == 1 && matches!(part, "" | "." | ".."))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The plain way: the whole pattern, on the path from each of its parts on.
    fn matches_plainly(pattern: &str, path: &str) -> bool {
        let options = glob::MatchOptions { require_literal_separator: true, ..Default::default() };
        let options = glob::MatchOptions { case_sensitive: true, ..options };
        let starts = path.match_indices('/').map(|(at, _)| at + 1).chain([0]);
        let mut ends = starts.map(|at| &path[at..]).filter(|end| !matches!(*end, "" | "." | ".."));
        ends.any(|end| Pattern::new(pattern).unwrap().matches_with(end, options))
    }

    /// All ways to join one to four of `parts`.
    fn joined(parts: &[&str]) -> Vec<String> {
        let mut all: Vec<_> = parts.iter().map(|part| part.to_string()).collect();
        for _ in 1..4 {
            let longer =
                all.iter().flat_map(|it| parts.iter().map(move |last| format!("{it}/{last}")));
            all = parts.iter().map(|part| part.to_string()).chain(longer).collect();
        }
        all
    }

    #[test]
    fn it_agrees_with_trying_every_start() {
        let paths = joined(&["a", "b", "é.c"]);
        for pattern in joined(&["a", "**", "?.*", "[b/]"]) {
            for (pattern_root, root) in [("", ""), ("", "./"), ("", "/"), ("/", "/"), ("/", "")] {
                let pattern = format!("{pattern_root}{pattern}");
                let ours = PathPattern::new(&pattern).unwrap();
                for path in paths.iter().step_by(7).map(|path| format!("{root}{path}")) {
                    let found = ours.matches_by_part(&path).last().unwrap();
                    assert_eq!(found, matches_plainly(&pattern, &path), "{pattern} on {path}");
                }
            }
        }
    }

    /// Trying every start, and every length for each `**`, would not end in a lifetime.
    #[test]
    fn a_deep_path_takes_linear_time() {
        let pattern = PathPattern::new("a/**/a/**/a/**/a/**/b").unwrap();
        let path = "a/".repeat(200_000) + "b";
        assert_eq!(pattern.matches_by_part(&path).filter(|&is_match| is_match).count(), 1);
    }
}
