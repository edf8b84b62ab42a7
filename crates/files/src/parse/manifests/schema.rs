//! Groups the columns of a record by the file that they are about, and makes entries of them.

use abreast::Algorithm;
use bstr::ByteSlice;

use super::heading::{Heading, Naming, Role};
use super::producers::Flag;
use crate::checksum::Checksum;
use crate::content::UNCOUNTED;
use crate::parse::formats::{
    Parsed, algorithm_called, diagnose_digest, has_broken_digest, is_placeholder, split_label,
};
use crate::parse::{Draft, Fault, Form, Value};

/// More than any real record has. It keeps the work for a record in proportion to its length.
const MAX_DIGEST_COLUMNS: usize = 64;

/// The most files that one cell may list. Each of their names may get a copy of the row's folder.
const MAX_FILES_IN_CELL: usize = 1024;

/// The positions of the columns about one file.
struct FileColumns {
    name: usize,
    is_address: bool,
    digests: Vec<(usize, Role)>,
    size: Option<usize>,
    algorithm: Option<usize>,
    folder: Option<usize>,
    /// The bare name, where `name` is a path that may or may not end in it.
    last_part: Option<usize>,
}

pub struct Schema {
    files: Vec<FileColumns>,
    /// The columns that say something of a whole record.
    remarks: Vec<(usize, Role)>,
}

#[derive(Clone, Copy, Default)]
pub struct Cell<'a> {
    pub text: &'a [u8],
    /// Quotes or the like show that every byte belongs to it.
    pub is_exact: bool,
}

/// What a record says of the checksums of all its files.
#[derive(Clone, Copy, Default)]
struct Remarks {
    is_encrypted: bool,
    /// Set if they are composite.
    parts: Option<u32>,
}

/// The positions of the headings that pass `test`.
fn positions(headings: &[Heading], test: impl Fn(&Heading) -> bool) -> Vec<usize> {
    (0..headings.len()).filter(|&at| test(&headings[at])).collect()
}

/// The column that names the file of the digests at `digest`, going by their subject. Under
/// `file,md5,file,md5`, the second `md5` goes with the second `file`.
fn name_with_same_subject(headings: &[Heading], digest: usize) -> Option<usize> {
    let subject = &headings[digest].subject;
    let rank = |heading: &Heading| match heading.role {
        _ if heading.subject != *subject => None,
        Role::Name(naming) => Some((false, naming)),
        Role::Other | Role::NoFiles if !subject.is_empty() => Some((true, Naming::Name)),
        _ => None,
    };
    let best = headings.iter().filter_map(rank).min()?;
    let names = positions(headings, |heading| rank(heading) == Some(best));
    let turn = headings[..digest].iter().filter(|other| **other == headings[digest]).count();
    names.get(turn).or(names.last()).copied()
}

/// The column that names the record's own file, for digests whose subject matches no column.
fn main_name(headings: &[Heading]) -> Option<usize> {
    let ranks = headings.iter().enumerate().filter_map(|(at, heading)| match heading.role {
        Role::Name(Naming::Name) if !heading.subject.is_empty() => None,
        Role::Name(naming) => Some((!heading.subject.is_empty(), naming, at)),
        _ => None,
    });
    ranks.min().map(|(_, _, at)| at)
}

/// The column that has the number of the digests at `digest`, as `fastq_1` has that of `md5_1`.
fn name_with_same_number(headings: &[Heading], digest: usize) -> Option<usize> {
    let number = &headings[digest].subject;
    headings.iter().position(|heading| {
        let own_number = heading.subject.trim_start_matches(char::is_alphabetic);
        heading.role == Role::Other && !number.is_empty() && own_number == number
    })
}

impl Schema {
    /// The error says what is lacking, unless there are columns for neither names nor digests.
    pub fn new(headings: &[Heading]) -> Result<Self, Option<Fault>> {
        let digests = positions(headings, |heading| heading.role.is_digest());
        if digests.is_empty() {
            return Err(main_name(headings).map(|_| Fault::NoDigestColumn));
        } else if digests.len() > MAX_DIGEST_COLUMNS {
            return Err(Some(Fault::Limit("64 columns of digests")));
        }
        // Beside `path` and `md5`, a `commit_hash` is not the file's. But if there is a second
        // column of files, the digest may be theirs, and passing it over would leave them unchecked.
        let is_plain = |&at: &usize| {
            headings[at].subject.is_empty() && matches!(headings[at].role, Role::Digest(_))
        };
        let has_other_files = headings.iter().any(|heading| {
            matches!(heading.role, Role::Name(Naming::Path | Naming::File))
                && !heading.subject.is_empty()
        });
        let skips_strays = digests.iter().any(is_plain) && !has_other_files;

        let mut files = Vec::<FileColumns>::new();
        for at in digests {
            let name = match name_with_same_subject(headings, at) {
                Some(name) => name,
                None if skips_strays && !headings[at].subject.is_empty() => continue,
                None => main_name(headings)
                    .or_else(|| name_with_same_number(headings, at))
                    .ok_or(Fault::NoNameColumn)?,
            };
            if files.iter().all(|file| file.name != name) {
                files.push(FileColumns::new(headings, name));
            }
            let file = files.iter_mut().find(|file| file.name == name).ok_or(None)?;
            file.digests.push((at, headings[at].role));
        }
        let is_remark = |(_, role): &(usize, Role)| {
            use Role::{Algorithm, Etag, Flag, Kind, PartCount, Version};
            matches!(role, Algorithm | Etag | Flag(_) | Kind | PartCount | Version)
        };
        let remarks = headings.iter().map(|it| it.role).enumerate().filter(is_remark).collect();
        Ok(Self { files, remarks })
    }

    /// The position of the first file's name.
    pub fn name_column(&self) -> usize {
        self.files.first().map_or(0, |file| file.name)
    }

    /// Whether a heading names a checksum that is no hash.
    pub fn has_short_checksum(&self) -> bool {
        let mut roles = self.files.iter().flat_map(|file| &file.digests).map(|(_, role)| role);
        roles.any(|role| matches!(role, Role::Digest(Some(it)) if it.algorithm().is_none()))
    }

    /// An entry or a fault for each file of a record. A folder and an old version have neither.
    pub fn entries(&self, cells: &[Cell<'_>]) -> Vec<Parsed> {
        let (mut remarks, mut count) = (Remarks::default(), UNCOUNTED);
        let (mut version, mut is_superseded, mut is_unmarked) = (None, false, false);
        for &(at, role) in &self.remarks {
            let text = trimmed(cells, Some(at)).trim_with(|c| c == '"');
            match role {
                Role::Kind if says_folder(text) => return Vec::new(),
                Role::Version => version = Some(text),
                Role::Flag(flag) if flag.is_set_by(text) => {
                    is_superseded |= matches!(flag, Flag::Current | Flag::Deleted);
                    is_unmarked |= flag == Flag::OnlyCurrent;
                    remarks.is_encrypted |= flag == Flag::Encryption;
                }
                Role::Algorithm if text == b"COMPOSITE" => remarks.parts = Some(UNCOUNTED),
                Role::PartCount => count = exact_size(text).map_or(count, |it| it as u32),
                Role::Etag => count = Value::parse(text).and_then(|it| it.parts).unwrap_or(count),
                _ => {}
            }
        }
        remarks.parts = remarks.parts.map(|_| count);
        let mut entries = Vec::new();
        // Without versions, a file that is not the latest is still a file.
        if !version.is_some_and(|id| is_superseded || is_unmarked && !id.is_empty()) {
            self.files.iter().for_each(|file| file.add_entries(cells, remarks, &mut entries));
        }
        entries
    }
}

pub fn says_folder(kind: &[u8]) -> bool {
    let words = ["true", "dir", "directory", "folder"];
    words.iter().any(|word| kind.eq_ignore_ascii_case(word.as_bytes()))
}

/// The cell at `at`. It is empty if there is no such column, or the row ends before it.
fn trimmed<'a>(cells: &[Cell<'a>], at: Option<usize>) -> &'a [u8] {
    at.and_then(|at| cells.get(at)).map_or(b"", |cell| cell.text.trim_ascii())
}

/// The path of `name` in `folder`, unless it starts with that folder already.
pub fn join(folder: &[u8], name: &[u8]) -> Vec<u8> {
    let start = [folder.trim_end_with(|c| c == '/'), b"/"].concat();
    let is_whole = matches!(folder, b"" | b".") || name.starts_with(&start);
    if is_whole { name.to_vec() } else { [&start, name].concat() }
}

impl FileColumns {
    fn new(headings: &[Heading], name: usize) -> Self {
        let own = &headings[name];
        let turn = headings[..name].iter().filter(|other| *other == own).count();
        let find = |role: Role, subject: &str| {
            let found = positions(headings, |other| other.role == role && other.subject == subject);
            found.get(turn).copied()
        };
        let beside = |role: Role| find(role, &own.subject);
        let last_part = beside(Role::Name(Naming::File)).or(beside(Role::Name(Naming::Name)));
        Self {
            name,
            is_address: own.role == Role::Name(Naming::Address),
            digests: Vec::new(),
            size: beside(Role::Size),
            algorithm: beside(Role::Algorithm).or(find(Role::Algorithm, "")),
            folder: beside(Role::Folder)
                .filter(|_| matches!(own.role, Role::Name(Naming::File | Naming::Name))),
            last_part: last_part.filter(|_| own.role == Role::Name(Naming::Path)),
        }
    }

    /// A cell may list several files with `;` between them. Their digests and sizes then do too.
    fn add_entries(&self, cells: &[Cell<'_>], remarks: Remarks, entries: &mut Vec<Parsed>) {
        let text = |at| trimmed(cells, Some(at));
        let is_list = |at| text(at).contains(&b';');
        let has_several = self.digests.iter().any(|&(at, _)| is_list(at))
            || self.is_address && is_list(self.name);
        if !has_several {
            let own = |at: usize| cells.get(at).copied().unwrap_or_default();
            return entries.extend(self.entry(own, cells, remarks));
        }
        let columns = self.digests.iter().map(|&(at, _)| at).chain([self.name]).chain(self.size);
        let lists: Vec<(usize, Vec<&[u8]>)> =
            columns.map(|at| (at, text(at).split_str(";").collect())).collect();
        let count = text(self.name).split_str(";").count();
        if count > MAX_FILES_IN_CELL {
            return entries.push(Parsed::Fault(Fault::Limit("1,024 files in a cell")));
        } else if lists.iter().any(|(at, items)| items.len() != count && !text(*at).is_empty()) {
            return entries.push(Parsed::Fault(Fault::Malformed));
        }
        for index in 0..count {
            let item = |at| {
                let (_, items) = lists.iter().find(|(column, _)| *column == at)?;
                Some(Cell { text: items.get(index)?, is_exact: false })
            };
            entries.extend(self.entry(|at| item(at).unwrap_or_default(), cells, remarks));
        }
    }

    /// `own` gives this file's name, digests and size, and `cells` what the row's files share.
    fn entry<'a>(
        &self,
        own: impl Fn(usize) -> Cell<'a>,
        cells: &[Cell<'_>],
        remarks: Remarks,
    ) -> Option<Parsed> {
        let len = self.size.and_then(|at| exact_size(own(at).text.trim_ascii()));
        let Cell { text: name, is_exact } = own(self.name);
        let digests = self.digests(&own, trimmed(cells, self.algorithm), remarks);
        // Object stores list a folder as an empty object.
        if name.trim_ascii().ends_with(b"/") && (len == Some(0) || digests.is_err()) {
            return None;
        }
        let digests = match digests {
            Err(Fault::NoDigest) if name.trim_ascii().is_empty() => return None,
            _ if name.is_empty() || name.contains(&0) => Err(Fault::Malformed),
            Err(Fault::NoDigest) => Err(Fault::unverifiable(name, "it has no digest")),
            Err(Fault::Unverifiable { why, .. }) => Err(Fault::unverifiable(name, why)),
            digests => digests,
        };
        let form = if is_exact { Form::Quoted } else { Form::Plain };
        let draft = |digests| Draft { name: name.into(), form, digests, len, ..Draft::default() };
        Some(digests.map(|digests| self.placed(draft(digests), cells)).into())
    }

    /// Adds to the draft what the record's other fields say of where its file lies.
    fn placed(&self, draft: Draft, cells: &[Cell<'_>]) -> Draft {
        let (folder, last_part) = (trimmed(cells, self.folder), trimmed(cells, self.last_part));
        let name = draft.name.trim_ascii();
        if self.is_address || name.contains_str("://") {
            Draft { name: name.into(), form: Form::Address, ..draft }
        } else if !folder.is_empty() {
            let name = if draft.form == Form::Quoted { &draft.name } else { name };
            Draft { name: join(folder, name), ..draft }
        } else if !name.ends_with(last_part) {
            // Beside a `name`, a `path` is that of the file in some lists and of its folder in others.
            let whole = join(name, last_part);
            draft.or_tidied().or_named(whole, Form::Joined)
        } else {
            draft.or_tidied()
        }
    }

    /// The digests that we can check: at least one. Empty cells beside them do no harm, but a
    /// damaged digest does.
    fn digests<'a>(
        &self,
        own: &impl Fn(usize) -> Cell<'a>,
        algorithm: &[u8],
        remarks: Remarks,
    ) -> Result<Vec<(Option<Checksum>, Value)>, Fault> {
        let (mut digests, mut etag, mut lack) = (Vec::new(), None, Fault::NoDigest);
        for &(at, role) in &self.digests {
            let text = own(at).text.trim_with(|c| c == '"' || c.is_whitespace());
            if is_placeholder(text) {
                continue;
            }
            let (tag, text) = match (role, split_label(text)) {
                (Role::Etag, _) => {
                    etag = Some(text);
                    continue;
                }
                (Role::Unsupported(family), _) => {
                    (Err(Fault::UnknownAlgorithm(family.into())), text)
                }
                (_, Some((tag, text))) => (Ok(Some(tag)), text),
                (Role::Digest(None), _) if !algorithm.is_empty() => {
                    (algorithm_called(algorithm).map(Some), text)
                }
                // People keep the heading `md5` when they move on to a longer hash.
                (Role::Digest(Some(Checksum::Hash(named))), _)
                    if text.len() > 2 * named.digest_len()
                        && Value::parse(text)
                            .is_some_and(|it| it.digest.len() > named.digest_len()) =>
                {
                    (Ok(None), text)
                }
                (Role::Digest(tag), _) => (Ok(tag), text),
                _ => continue,
            };
            match tag {
                Ok(tag) => {
                    let (tag, value) = digest(tag, text)?;
                    digests.push((tag, Value { parts: value.parts.or(remarks.parts), ..value }));
                }
                Err(unknown) => lack = unknown,
            }
        }
        // An ETag is the last resort, since that of an encrypted object only looks like a digest.
        if let (true, Some(text)) = (digests.is_empty(), etag) {
            if remarks.is_encrypted {
                let why = "its object is encrypted with SSE-KMS or SSE-C, so its ETag is no digest";
                return Err(Fault::unverifiable(b"", why));
            }
            digests.push(digest(Some(Algorithm::Md5.into()), text)?);
        }
        // Each checksum of parts costs a read of its own, and is not needed beside a plain digest.
        if digests.iter().any(|(_, value)| value.parts.is_none()) {
            digests.retain(|(_, value)| value.parts.is_none());
        } else {
            digests.truncate(1);
        }
        if digests.is_empty() { Err(lack) } else { Ok(digests) }
    }
}

fn digest(tag: Option<Checksum>, text: &[u8]) -> Result<(Option<Checksum>, Value), Fault> {
    let value = match tag {
        Some(checksum) => Value::parse_as(text, checksum),
        // Only the length is settled here. The list's name or the caller must name the checksum.
        None => Value::parse(text)
            .or_else(|| Value::parse_as(text, Checksum::Crc32))
            .or_else(|| Value::parse_as(text, Checksum::Xxh64)),
    };
    match value {
        Some(value) => Ok((tag, value)),
        None if has_broken_digest(text) || text.len() >= 20 => Err(diagnose_digest(text)),
        None => Err(Fault::NoDigest),
    }
}

/// A whole number of bytes, perhaps in groups of three digits. A size such as `1.2 MB` is rounded,
/// and so cannot be checked.
fn exact_size(text: &[u8]) -> Option<u64> {
    let text = text.to_str().ok()?;
    // A data frame turns a column of whole numbers into fractions if one of its cells is empty.
    let text = text.strip_suffix(".0").unwrap_or(text);
    let mut groups = text.split([',', ' ', '\'', '\u{a0}', '\u{202f}']);
    let mut digits = groups.next()?.to_owned();
    for group in groups {
        digits += Some(group).filter(|group| group.len() == 3)?;
    }
    digits.parse().ok()
}
