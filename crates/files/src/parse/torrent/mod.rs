//! `.torrent` files.

mod bencode;
mod metainfo;

pub(crate) use metainfo::{File, LEAF_LEN, Metainfo, filled_root};
