//! Reads `.torrent` files: v1 (BEP 3, with the padding files of BEP 47) and v2 (BEP 52).
//!
//! Everything that later code indexes or adds up is checked here.

use std::collections::{HashMap, HashSet};

use abreast::{Algorithm::Sha256, Digest};

use super::bencode::{Malformed, Reader};

/// The data under each leaf of a v2 tree.
pub const LEAF_LEN: u64 = 16 << 10;
const MAX_PIECE_LEN: u64 = 1 << 30;
const MAX_TOTAL_LEN: u64 = 1 << 50;
const MAX_PIECES: u64 = 1 << 25;
const MAX_PATH_LEN: usize = 4096;
/// A v2 tree names a folder once for all its files, so paths can outgrow the torrent.
const MAX_ALL_PATHS_LEN: usize = 256 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("not a torrent: {0}")]
    Bencode(#[from] Malformed),
    #[error("the torrent is refused: {0}")]
    Refused(&'static str),
}
use Error::Refused;

const PATH_TOO_LONG: Error = Refused("a path is longer than 4096 bytes");

/// A path as the torrent has it. Its parts may be any bytes, so they are no names to open as they are.
#[derive(Clone, Default)]
pub struct RawPath<'a> {
    pub parts: Vec<&'a [u8]>,
    /// Where the torrent has the path in UTF-8 under a key of its own, the one in some older encoding.
    pub legacy_parts: Vec<&'a [u8]>,
}

impl<'a> RawPath<'a> {
    fn new(plain: Vec<&'a [u8]>, utf8: Vec<&'a [u8]>) -> Self {
        if utf8.iter().all(|part| part.is_empty()) {
            Self { parts: plain, legacy_parts: Vec::new() }
        } else {
            Self { parts: utf8, legacy_parts: plain }
        }
    }
}

pub struct File<'a> {
    /// It has at least one part, unless the file is padding.
    pub path: RawPath<'a>,
    pub len: u64,
    /// Zeros that align the next file and are not on disk.
    pub is_padding: bool,
    /// In v2, a SHA-256 tree root for each piece.
    pub hashes: &'a [u8],
}

pub struct Metainfo<'a> {
    /// It has one part.
    pub name: RawPath<'a>,
    /// Whether the name is that of the one file, and not of a folder above the files' paths.
    pub is_single_file: bool,
    pub piece_len: u64,
    pub files: Vec<File<'a>>,
    /// A SHA-1 digest for each piece of the files joined; `None` for v2.
    pub v1_pieces: Option<&'a [u8]>,
}

#[derive(Default)]
struct Fields<'a> {
    name: Vec<&'a [u8]>,
    utf8_name: Vec<&'a [u8]>,
    piece_len: Option<u64>,
    pieces: Option<&'a [u8]>,
    len: Option<u64>,
    v1_files: Vec<File<'a>>,
    is_v2: bool,
    v2_files: Vec<File<'a>>,
    paths_len: usize,
    layers: HashMap<&'a [u8], &'a [u8]>,
}

fn number(reader: &mut Reader<'_>) -> Result<u64, Error> {
    let number = reader.integer()?.filter(|&number| number <= MAX_TOTAL_LEN);
    number.ok_or(Refused("a size is negative or past 1 PiB"))
}

impl<'a> Fields<'a> {
    fn read_top(&mut self, reader: &mut Reader<'a>) -> Result<(), Error> {
        reader.dictionary(|key, reader| match key {
            b"info" => self.read_info(reader),
            b"piece layers" => reader.dictionary(|root, reader| {
                self.layers.insert(root, reader.bytes()?);
                Ok(())
            }),
            _ => Ok(()),
        })
    }

    fn read_info(&mut self, reader: &mut Reader<'a>) -> Result<(), Error> {
        reader.dictionary(|key, reader| {
            match key {
                b"name" => self.name = vec![reader.bytes()?],
                b"name.utf-8" => self.utf8_name = vec![reader.bytes()?],
                b"piece length" => self.piece_len = Some(number(reader)?),
                b"pieces" => self.pieces = Some(reader.bytes()?),
                b"length" => self.len = Some(number(reader)?),
                b"file tree" => self.read_tree(reader, &mut Vec::new())?,
                b"meta version" => match number(reader)? {
                    version @ (1 | 2) => self.is_v2 = version == 2,
                    _ => return Err(Refused("its meta version is unknown")),
                },
                b"files" => reader.list(|reader| {
                    let file = self.read_file(reader, &[])?;
                    self.v1_files.extend(file);
                    Ok::<_, Error>(())
                })?,
                _ => {}
            }
            Ok(())
        })
    }

    /// The reader bounds the depth of this recursion.
    fn read_tree(
        &mut self,
        reader: &mut Reader<'a>,
        path: &mut Vec<&'a [u8]>,
    ) -> Result<(), Error> {
        reader.dictionary(|name, reader| {
            if name.is_empty() {
                self.count_path(path)?;
                let file = self.read_file(reader, path)?;
                self.v2_files.extend(file);
            } else {
                path.push(name);
                self.read_tree(reader, path)?;
                path.pop();
            }
            Ok(())
        })
    }

    /// A file's dictionary, in `files` or at `path_in_tree`. `None` for a link, which has no data.
    fn read_file(
        &mut self,
        reader: &mut Reader<'a>,
        path_in_tree: &[&'a [u8]],
    ) -> Result<Option<File<'a>>, Error> {
        let (mut len, mut attributes, mut hashes) = (None, &b""[..], &b""[..]);
        let (mut plain, mut utf8) = (path_in_tree.to_vec(), Vec::new());
        reader.dictionary(|key, reader| {
            match key {
                b"attr" => attributes = reader.bytes()?,
                b"length" => len = Some(number(reader)?),
                b"pieces root" => hashes = reader.bytes()?,
                b"path" if path_in_tree.is_empty() => plain = self.read_path(reader)?,
                b"path.utf-8" if path_in_tree.is_empty() => utf8 = self.read_path(reader)?,
                _ => {}
            }
            Ok::<_, Error>(())
        })?;
        let path = RawPath::new(plain, utf8);
        // BitComet's padding is older than the attribute, and is known by its name.
        let is_padding = attributes.contains(&b'p')
            || path.parts.last().is_some_and(|name| name.starts_with(b"_____padding_file_"));
        match len {
            None | Some(0) if attributes.contains(&b'l') => Ok(None),
            Some(len) if is_padding || !path.parts.is_empty() => {
                Ok(Some(File { path, len, is_padding, hashes }))
            }
            _ => Err(Refused("a file lacks its length or path")),
        }
    }

    fn read_path(&mut self, reader: &mut Reader<'a>) -> Result<Vec<&'a [u8]>, Error> {
        let mut parts = Vec::new();
        reader.list(|reader| {
            parts.push(reader.bytes()?);
            if parts.len() > MAX_PATH_LEN { Err(PATH_TOO_LONG) } else { Ok(()) }
        })?;
        self.count_path(&parts)?;
        Ok(parts)
    }

    fn count_path(&mut self, parts: &[&[u8]]) -> Result<(), Error> {
        let len: usize = parts.iter().map(|part| part.len() + 1).sum();
        self.paths_len += len + size_of_val(parts);
        if len > MAX_PATH_LEN {
            Err(PATH_TOO_LONG)
        } else if self.paths_len > MAX_ALL_PATHS_LEN {
            Err(Refused("its paths add up to more than 256 MiB"))
        } else {
            Ok(())
        }
    }
}

/// The root over `nodes`, filled up with `filler` to `count` of them, a power of two.
pub fn filled_root(nodes: &[u8], filler: &[u8], count: usize) -> Option<Digest> {
    let filled = [nodes, &filler.repeat(count.checked_sub(nodes.len() / 32)?)].concat();
    abreast::merkle_root(Sha256, &filled).ok()
}

/// Replaces each file's root by its layer of piece roots, once that is seen to give the root.
fn attach_layers<'a>(
    files: &mut [File<'a>],
    layers: &HashMap<&'a [u8], &'a [u8]>,
    piece_len: u64,
) -> Result<(), Error> {
    if piece_len < LEAF_LEN || !piece_len.is_power_of_two() {
        return Err(Refused("its piece length is not a power of two from 16 KiB"));
    }
    let empty_piece = (0..(piece_len / LEAF_LEN).ilog2())
        .fold(vec![0; 32], |node, _| abreast::hash(Sha256, node.repeat(2)).to_vec());
    let mut proved = HashSet::new();
    for file in files.iter_mut().filter(|file| file.len > 0) {
        let (root, pieces) = (file.hashes, file.len.div_ceil(piece_len));
        if pieces > 1 {
            file.hashes = layers.get(root).ok_or(Refused("it lacks its piece layers"))?;
        }
        if file.hashes.len() as u64 != 32 * pieces || file.is_padding {
            return Err(Refused("a file's hashes do not fit its length"));
        }
        if proved.insert(root)
            && filled_root(file.hashes, &empty_piece, pieces.next_power_of_two() as usize)
                .as_deref()
                != Some(root)
        {
            return Err(Refused("a piece layer does not give its file's root"));
        }
    }
    Ok(())
}

impl<'a> Metainfo<'a> {
    /// A hybrid torrent counts as v2, whose hashes are the stronger, unless it lacks its layers.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let mut fields = Fields::default();
        fields.read_top(&mut Reader::new(bytes))?;
        let name = RawPath::new(fields.name.clone(), fields.utf8_name.clone());
        if name.parts.is_empty() {
            return Err(Refused("it has no name"));
        }
        fields.count_path(&name.parts)?;
        let piece_len = fields.piece_len.filter(|len| (1..=MAX_PIECE_LEN).contains(len));
        let piece_len =
            piece_len.ok_or(Refused("its piece length is missing, zero or past 1 GiB"))?;
        let lacks_layers =
            fields.layers.is_empty() && fields.v2_files.iter().any(|file| file.len > piece_len);
        let v1_pieces = fields.pieces.filter(|_| !fields.is_v2 || lacks_layers);
        let is_single_file = v1_pieces.is_some() && fields.len.is_some();
        let mut files = match (v1_pieces, fields.len) {
            (Some(_), Some(len)) => {
                vec![File { path: name.clone(), len, is_padding: false, hashes: b"" }]
            }
            (Some(_), None) => fields.v1_files,
            (None, _) if fields.is_v2 => fields.v2_files,
            (None, _) => return Err(Refused("it has no hashes")),
        };

        let total = files.iter().fold(0, |total: u64, file| total.saturating_add(file.len));
        if total > MAX_TOTAL_LEN || total.div_ceil(piece_len) > MAX_PIECES {
            return Err(Refused("it has more than 1 PiB or 33 million pieces"));
        }
        if files.iter().all(|file| file.is_padding) {
            return Err(Refused("it has no files"));
        }
        let mut padding_runs = files.split(|file| !file.is_padding && file.len > 0);
        match v1_pieces {
            None => attach_layers(&mut files, &fields.layers, piece_len)?,
            Some(pieces) if pieces.len() as u64 != 20 * total.div_ceil(piece_len) => {
                return Err(Refused("its hashes do not fit its length"));
            }
            Some(_)
                if padding_runs
                    .any(|run| run.iter().map(|file| file.len).sum::<u64>() >= piece_len) =>
            {
                return Err(Refused("it has a whole piece of padding"));
            }
            Some(_) => {}
        }
        Ok(Self { name, is_single_file, piece_len, files, v1_pieces })
    }
}
